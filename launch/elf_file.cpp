#include "launch/elf_file.hpp"

#include <link.h>

#include <cstring>
#include <fstream>

namespace berth::launch {
namespace {

class ElfFile {
 public:
  explicit ElfFile(const std::filesystem::path& path) : file_(path, std::ios::binary) {
    if (!read_at(0, header_) || std::memcmp(header_.e_ident, ELFMAG, SELFMAG) != 0 ||
        header_.e_phentsize != sizeof(ElfW(Phdr)))
      header_ = {};
  }

  const ElfW(Ehdr) & header() const { return header_; }

  template <class Value>
  bool read_at(std::uint64_t offset, Value& value) {
    return file_.seekg(static_cast<std::streamoff>(offset))
        .read(reinterpret_cast<char*>(&value), sizeof value)
        .good();
  }

  std::string text_at(std::uint64_t offset) {
    std::string text;
    std::getline(file_.seekg(static_cast<std::streamoff>(offset)), text, '\0');
    return text;
  }

 private:
  std::ifstream file_;
  ElfW(Ehdr) header_{};
};

}  // namespace

std::string loader_of(const std::filesystem::path& program) {
  ElfFile file(program);
  ElfW(Phdr) segment{};
  for (std::size_t index = 0;
       index < file.header().e_phnum && file.read_at(file.header().e_phoff + index * sizeof segment, segment);
       ++index) {
    if (segment.p_type == PT_INTERP) return file.text_at(segment.p_offset);
  }
  return "";
}

bool has_gpu_code(const std::filesystem::path& program) {
  ElfFile file(program);
  const auto read_section = [&](std::size_t index, ElfW(Shdr) & section) {
    return index < file.header().e_shnum &&
           file.read_at(file.header().e_shoff + index * sizeof section, section);
  };
  ElfW(Shdr) names{};
  ElfW(Shdr) section{};
  if (!read_section(file.header().e_shstrndx, names)) return false;
  for (std::size_t index = 0; read_section(index, section); ++index) {
    const std::string name = file.text_at(names.sh_offset + section.sh_name);
    if (name == ".nv_fatbin" || name == ".hip_fatbin") return true;
  }
  return false;
}

}  // namespace berth::launch
