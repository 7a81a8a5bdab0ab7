#include "launch/node/stacks/symbols.hpp"

#include <cxxabi.h>
#include <dwarf.h>
#include <fmt/format.h>

#include <cstdlib>
#include <memory>
#include <string_view>

#include "launch/node/stacks/libdw.hpp"

namespace berth::launch {
namespace {

template <class Value>
using Allocated = std::unique_ptr<Value, decltype([](Value* memory) { std::free(memory); })>;

std::string demangled(const std::string& symbol) {
  if (!symbol.starts_with("_Z")) return symbol;
  const Allocated<char> name(abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr));
  return name ? name.get() : symbol;
}

std::string symbol_at(Dwfl_Module* module, Dwarf_Addr address) {
  GElf_Off offset = 0;
  GElf_Sym symbol{};
  const char* const name =
      libdw().dwfl_module_addrinfo(module, address, &offset, &symbol, nullptr, nullptr, nullptr);
  // In a stripped file, the nearest symbol may be that of some other function.
  if (name == nullptr || offset >= symbol.st_size) return {};
  const std::string_view versioned = name;
  return std::string(versioned.substr(0, versioned.find('@')));
}

std::string source_text(const char* file, Dwarf_Word line) {
  if (file == nullptr || line == 0) return {};
  const std::string_view path = file;
  return fmt::format("{}:{}", path.substr(path.rfind('/') + 1), line);
}

// Clang writes no .debug_aranges, without which libdw finds no unit by its address.
Dwarf_Die* unit_at(Dwfl_Module* module, Dwarf_Addr address, Dwarf_Addr& bias) {
  Dwarf_Die* unit = libdw().dwfl_module_addrdie(module, address, &bias);
  if (unit != nullptr && libdw().dwarf_haspc(unit, address - bias) == 1) return unit;
  for (unit = nullptr; (unit = libdw().dwfl_module_nextcu(module, unit, &bias)) != nullptr;) {
    if (libdw().dwarf_haspc(unit, address - bias) == 1) break;
  }
  return unit;
}

std::string source_at(Dwarf_Die* unit, Dwarf_Addr address) {
  Dwarf_Line* const line = libdw().dwarf_getsrc_die(unit, address);
  int number = 0;
  if (line == nullptr || libdw().dwarf_lineno(line, &number) != 0) return {};
  return source_text(libdw().dwarf_linesrc(line, nullptr, nullptr), static_cast<Dwarf_Word>(number));
}

std::string source_of_call(Dwarf_Die* unit, Dwarf_Die* inlined) {
  const auto number = [&](unsigned name, Dwarf_Word& value) {
    Dwarf_Attribute attribute;
    return libdw().dwarf_formudata(libdw().dwarf_attr_integrate(inlined, name, &attribute), &value) == 0;
  };
  Dwarf_Word file = 0;
  Dwarf_Word line = 0;
  Dwarf_Files* files = nullptr;
  if (!number(DW_AT_call_file, file) || !number(DW_AT_call_line, line) ||
      libdw().dwarf_getsrcfiles(unit, &files, nullptr) != 0) {
    return {};
  }
  return source_text(libdw().dwarf_filesrc(files, file, nullptr, nullptr), line);
}

// A mangled C++ name has the class and the namespace. In C and Fortran, the plain name is the one in the
// source.
std::string function_name(Dwarf_Die* function, const std::string& symbol) {
  Dwarf_Attribute attribute;
  const char* const linkage =
      libdw().dwarf_formstring(libdw().dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));
  const std::string mangled = linkage != nullptr ? linkage : symbol;
  const char* const plain = libdw().dwarf_diename(function);
  return mangled.starts_with("_Z") || plain == nullptr ? demangled(mangled) : plain;
}

// The scopes that hold the address, innermost first. Beyond an inlined call, dwarf_getscopes() gives the
// scopes of the function's definition, so the callers come from a second look-up.
std::vector<Dwarf_Die> scopes_at(Dwarf_Die* unit, Dwarf_Addr address) {
  Dwarf_Die* found = nullptr;
  if (libdw().dwarf_getscopes(unit, address, &found) <= 0) return {};
  const Allocated<Dwarf_Die> innermost(found);
  const int count = libdw().dwarf_getscopes_die(innermost.get(), &found);
  if (count <= 0) return {};
  const Allocated<Dwarf_Die> scopes(found);
  return {scopes.get(), scopes.get() + count};
}

}  // namespace

std::vector<Frame> frames_at(Dwfl_Module* module, Dwarf_Addr address) {
  Dwarf_Addr start = 0;
  const char* const object =
      libdw().dwfl_module_info(module, nullptr, &start, nullptr, nullptr, nullptr, nullptr, nullptr);
  const std::string symbol = symbol_at(module, address);
  std::vector<Frame> frames{{.function = demangled(symbol), .object = object, .offset = address - start}};
  Dwarf_Addr bias = 0;
  Dwarf_Die* const unit = unit_at(module, address, bias);
  if (unit == nullptr) return frames;
  frames.back().source = source_at(unit, address - bias);
  for (Dwarf_Die& scope : scopes_at(unit, address - bias)) {
    const int tag = libdw().dwarf_tag(&scope);
    if (tag == DW_TAG_subprogram) {
      frames.back().function = function_name(&scope, symbol);
      break;
    }
    if (tag != DW_TAG_inlined_subroutine) continue;
    Frame caller = frames.back();
    caller.source = source_of_call(unit, &scope);
    frames.back().function = function_name(&scope, "");
    frames.push_back(std::move(caller));
  }
  return frames;
}

}  // namespace berth::launch
