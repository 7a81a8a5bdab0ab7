#include "runtime/mpi/io/representation.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <memory>
#include <unordered_map>
#include <utility>
#include <vector>

#include "runtime/mpi/api.hpp"
#include "runtime/mpi/datatypes/build_type.hpp"
#include "runtime/mpi/datatypes/external32.hpp"

namespace berth::runtime::mpi {
namespace io {
namespace {

class External32 final : public Conversion {
 public:
  std::size_t size_of(const Datatype& type) const override { return external32_size(type); }
  void encode(const Data& data, MPI_Datatype /*type*/, std::span<std::byte> encoded) const override {
    to_external32(data, encoded.data());
  }
  std::size_t decode(std::span<std::byte> encoded, const Data& data, MPI_Datatype /*type*/) const override {
    return from_external32(encoded, data);
  }
};

// Converts with the functions that the program gave to MPI_Register_datarep. Where it gave none, data is
// copied as it is.
class Registered final : public Conversion {
 public:
  Registered(ConversionFunction read, ConversionFunction write, ExtentFunction extent, void* state)
      : read_(read), write_(write), extent_(extent), state_(state) {}

  std::size_t size_of(const Datatype& type) const override {
    std::size_t size = 0;
    for_each_basic(type, 1, [&](MPI_Datatype basic, std::size_t count) { size += count * extent_of(basic); });
    return size;
  }

  void encode(const Data& data, MPI_Datatype type, std::span<std::byte> encoded) const override {
    if (write_) return call(write_, data, type, data.count * data.type->basic_elements, encoded);
    data.pack(0, encoded.data(), unchanged(encoded.size(), data.size()));
  }

  std::size_t decode(std::span<std::byte> encoded, const Data& data, MPI_Datatype type) const override {
    std::size_t left = encoded.size();
    std::size_t elements = 0;
    std::size_t in_file = 0;
    std::size_t in_memory = 0;
    for_each_basic(*data.type, data.count, [&](MPI_Datatype basic, std::size_t wanted) {
      const std::size_t extent = extent_of(basic);
      const std::size_t count = std::min(wanted, left / extent);
      left = count == wanted ? left - count * extent : 0;
      elements += count;
      in_file += count * extent;
      in_memory += count * datatype_of(basic).size;
    });
    read_ ? call(read_, data, type, elements, encoded)
          : data.unpack(0, encoded.data(), unchanged(in_file, in_memory));
    return in_memory;
  }

 private:
  static std::size_t unchanged(std::size_t in_file, std::size_t in_memory) {
    if (in_file != in_memory)
      fail(MPI_ERR_CONVERSION, "the representation changes sizes, and has no conversion function");
    return in_memory;
  }

  std::size_t extent_of(MPI_Datatype basic) const {
    MPI_Aint extent = 0;
    if (extent_(basic, &extent, state_) != MPI_SUCCESS || extent < 1)
      throw Failure(MPI_ERR_CONVERSION, "the representation gives no extent for " + datatype_of(basic).name);
    return static_cast<std::size_t>(extent);
  }

  void call(ConversionFunction convert, const Data& data, MPI_Datatype type, std::size_t elements,
            std::span<std::byte> encoded) const {
    if (elements > std::numeric_limits<int>::max())
      reject(MPI_ERR_COUNT, "the number of basic elements", static_cast<long>(elements),
             "too many to convert in one call");
    if (elements == 0) return;
    const int code =
        convert(pointer_to(data.address), type, static_cast<int>(elements), encoded.data(), 0, state_);
    if (code != MPI_SUCCESS)
      reject(MPI_ERR_CONVERSION, "what the conversion function returned", code, "not MPI_SUCCESS");
  }

  ConversionFunction read_;
  ConversionFunction write_;
  ExtentFunction extent_;
  void* state_;
};

using Conversions = std::map<std::string, std::shared_ptr<const Conversion>, std::less<>>;

// The table is never destroyed, because a program may use files from an exit handler.
Conversions& conversions() {
  static auto* const all = new Conversions{
      {"native", nullptr}, {"internal", nullptr}, {"external32", std::make_shared<External32>()}};
  return *all;
}

}  // namespace

TypeRef Representation::layout_of(const Datatype& type) const {
  if (conversion == nullptr) return &type;
  std::unordered_map<const Datatype*, TypeRef> layouts;
  const auto from_its_parts = [&](const Datatype& next) -> TypeRef {
    if (next.contents.types.empty()) {
      if (next.size == 0) return &next;
      return compose({{.length = conversion->size_of(next), .type = &datatype_of(MPI_BYTE)}});
    }
    TypeContents contents = next.contents;
    for (TypeRef& part : contents.types) part = layouts.at(part.get());
    return build(std::move(contents));
  };
  // A type stays on the stack until all its parts have their layouts.
  for (std::vector<const Datatype*> stack{&type}; !stack.empty();) {
    const Datatype* const next = stack.back();
    for (const TypeRef& part : next->contents.types) {
      if (!layouts.contains(part.get())) stack.push_back(part.get());
    }
    if (stack.back() != next) continue;
    stack.pop_back();
    if (!layouts.contains(next)) layouts.emplace(next, from_its_parts(*next));
  }
  return layouts.at(&type);
}

Representation representation_named(std::string_view name) {
  const auto known = conversions().find(name);
  if (known == conversions().end()) {
    throw Failure(MPI_ERR_UNSUPPORTED_DATAREP,
                  std::string(name) + " is not native, internal, external32 or a registered representation");
  }
  return {known->first, known->second.get()};
}

}  // namespace io

void api::register_datarep(std::string_view name, ConversionFunction read, ConversionFunction write,
                           ExtentFunction extent, void* state) {
  if (name.empty() || name.size() >= MPI_MAX_DATAREP_STRING)
    reject(MPI_ERR_ARG, "the name's length", std::ssize(name), "not from 1 to MPI_MAX_DATAREP_STRING - 1");
  if (!extent) fail(MPI_ERR_ARG, "the extent function is a null pointer");
  if (!io::conversions().emplace(name, std::make_shared<io::Registered>(read, write, extent, state)).second)
    throw Failure(MPI_ERR_DUP_DATAREP, "there is a representation named " + std::string(name) + " already");
}

}  // namespace berth::runtime::mpi
