#include "runtime/mpi/datatype_engine/datatype.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace berth::runtime::mpi {
namespace {

class Bounds {
 public:
  // Widens the bounds to hold every element of the component, each of which spans `extent` bytes from `lb`.
  void include(const TypeComponent& component, MPI_Aint lb, MPI_Aint extent) {
    const MPI_Aint last_block = static_cast<MPI_Aint>(component.blocks - 1) * component.stride;
    const MPI_Aint last_element = static_cast<MPI_Aint>(component.length - 1) * component.type->extent;
    const MPI_Aint first = component.displacement + lb;
    low_ = std::min(low_, first + std::min(0L, last_block) + std::min(0L, last_element));
    high_ = std::max(high_, first + extent + std::max(0L, last_block) + std::max(0L, last_element));
    empty_ = false;
  }

  bool empty() const { return empty_; }
  MPI_Aint low() const { return empty_ ? 0 : low_; }
  MPI_Aint high() const { return empty_ ? 0 : high_; }

 private:
  MPI_Aint low_ = std::numeric_limits<MPI_Aint>::max();
  MPI_Aint high_ = std::numeric_limits<MPI_Aint>::min();
  bool empty_ = true;
};

bool is_one_run(const TypeComponent& component) {
  const Datatype& type = *component.type;
  return (component.length == 1 ? type.contiguous : type.dense) &&
         (component.blocks == 1 || component.stride == static_cast<MPI_Aint>(component.length * type.size));
}

// MPI's rule is that a bound that was set explicitly in a component overrides any that follows from data.
void derive_bounds(Datatype& whole, const std::vector<TypeComponent>& components, Padding padding) {
  Bounds natural;
  Bounds lower;
  Bounds upper;
  bool resized = false;
  for (const TypeComponent& component : components) {
    const Datatype& type = *component.type;
    const bool sets_lower = type.resized || type.has_lb_marker;
    const bool sets_upper = type.resized || type.has_ub_marker;
    if (sets_lower) lower.include(component, type.lb, type.extent);
    if (sets_upper) upper.include(component, type.lb, type.extent);
    if (sets_lower || sets_upper || type.size > 0) natural.include(component, type.lb, type.extent);
    resized |= type.resized;
    whole.has_lb_marker |= type.has_lb_marker;
    whole.has_ub_marker |= type.has_ub_marker;
  }
  const MPI_Aint lb = (lower.empty() ? natural : lower).low();
  const auto alignment = static_cast<MPI_Aint>(padding == Padding::to_alignment ? whole.alignment : 1);
  set_bounds(
      whole, lb,
      upper.empty() ? (natural.high() - lb + alignment - 1) / alignment * alignment : upper.high() - lb);
  whole.resized = resized;
}

void take_parts(Datatype& type, std::vector<TypeRef>& parts) {
  const auto take = [&](TypeRef part) {
    // If a part has other references, dropping this one destroys nothing.
    if (part->use_count() == 1) parts.push_back(std::move(part));
  };
  for (TypeComponent& component : type.components) take(std::move(component.type));
  for (TypeRef& part : type.contents.types) take(std::move(part));
  type.components.clear();
  type.contents.types.clear();
}

}  // namespace

// Each part that goes with this type is emptied before it is destroyed, so destructors do not nest.
[[gnu::noinline]] Datatype::~Datatype() {
  std::vector<TypeRef> unused;
  take_parts(*this, unused);
  while (!unused.empty()) {
    const TypeRef part = std::move(unused.back());
    unused.pop_back();
    take_parts(const_cast<Datatype&>(*part), unused);
  }
}

boost::intrusive_ptr<Datatype> compose(std::vector<TypeComponent> components, Padding padding) {
  boost::intrusive_ptr<Datatype> whole(new Datatype);
  std::erase_if(components, [](const TypeComponent& component) {
    return component.blocks == 0 || component.length == 0;
  });
  Bounds data;
  for (TypeComponent& component : components) {
    const Datatype& type = *component.type;
    if (type.size == 0) continue;
    const bool adjoins = data.empty() || component.displacement + type.true_lb == data.high();
    whole->contiguous = whole->contiguous && adjoins && is_one_run(component);
    data.include(component, type.true_lb, type.true_extent);

    std::size_t size = 0;
    component.packed_before = whole->size;
    if (__builtin_mul_overflow(component.blocks, component.length, &size) ||
        __builtin_mul_overflow(size, type.size, &size) ||
        __builtin_add_overflow(size, component.packed_before, &whole->size)) {
      fail(MPI_ERR_TYPE, "the type's size is more than an address can hold");
    }
    whole->basic_elements += component.blocks * component.length * type.basic_elements;
    whole->depth = std::max(whole->depth, type.depth + 1);
    whole->alignment = std::max(whole->alignment, type.alignment);
    const bool first = component.packed_before == 0;
    whole->element = first || whole->element == type.element ? type.element : MPI_DATATYPE_NULL;
    whole->basic = first || whole->basic == type.basic ? type.basic : MPI_DATATYPE_NULL;
  }
  whole->true_lb = data.low();
  whole->true_extent = data.high() - data.low();
  derive_bounds(*whole, components, padding);
  std::erase_if(components, [](const TypeComponent& component) { return component.type->size == 0; });
  whole->components = std::move(components);
  return whole;
}

void set_bounds(Datatype& type, MPI_Aint lb, MPI_Aint extent) {
  type.lb = lb;
  type.extent = extent;
  type.resized = true;
  type.dense = type.contiguous && extent == static_cast<MPI_Aint>(type.size);
}

boost::intrusive_ptr<Datatype> duplicate(const Datatype& type) {
  boost::intrusive_ptr<Datatype> copy(new Datatype(type));
  copy->predefined = MPI_DATATYPE_NULL;
  copy->name.clear();
  return copy;
}

}  // namespace berth::runtime::mpi
