#include <algorithm>
#include <numeric>

#include "runtime/mpi/api.hpp"
#include "runtime/mpi/tools/tools.hpp"

namespace berth::runtime::mpi {
namespace {

struct Category {
  std::string_view name;
  std::string_view meaning;
};

// The index is a ThresholdDefinition::Category.
constexpr std::array<Category, 2> categories = {
    {{"messages", "How messages and one-sided accesses move their data."},
     {"collectives", "Which algorithm a collective uses."}}};

std::size_t checked_category(int index) { return tools::checked_index(index, categories.size()); }

std::vector<int> control_variables_in(int index) {
  const std::size_t category = checked_category(index);
  std::vector<int> members;
  for (std::size_t each = 0; each < threshold_definitions.size(); ++each) {
    if (threshold_definitions[each].category == category) members.push_back(static_cast<int>(each));
  }
  return members;
}

std::vector<int> performance_variables_in(int index) {
  std::vector<int> members(
      checked_category(index) == ThresholdDefinition::messages ? tools::performance_variables.size() : 0);
  std::iota(members.begin(), members.end(), 0);
  return members;
}

void list_members(const std::vector<int>& members, int room, int* indices) {
  if (room < 0 || (room > 0 && indices == nullptr))
    fail(MPI_T_ERR_INVALID, "there is no array for the indices");
  std::copy_n(members.begin(), std::min(room, static_cast<int>(members.size())), indices);
}

}  // namespace

void api::t_category_get_num(int& count) {
  tools::state();
  count = static_cast<int>(categories.size());
}

void api::t_category_get_index(std::string_view name, int& index) {
  tools::state();
  const auto* const named = std::ranges::find(categories, name, &Category::name);
  if (named == categories.end()) fail(MPI_T_ERR_INVALID_NAME, "no category has that name");
  index = static_cast<int>(named - categories.begin());
}

void api::t_category_get_info(int index, SizedText name, SizedText meaning, int* control_count,
                              int* performance_count, int* category_count) {
  const Category& category = categories[checked_category(index)];
  copy_text(category.name, name);
  copy_text(category.meaning, meaning);
  tools::give(control_count, static_cast<int>(control_variables_in(index).size()));
  tools::give(performance_count, static_cast<int>(performance_variables_in(index).size()));
  tools::give(category_count, 0);
}

void api::t_category_get_cvars(int index, int room, int* indices) {
  list_members(control_variables_in(index), room, indices);
}
void api::t_category_get_pvars(int index, int room, int* indices) {
  list_members(performance_variables_in(index), room, indices);
}

// No category holds an event or another category, and none ever changes.
void api::t_category_get_events(int index) { checked_category(index); }
void api::t_category_get_categories(int index) { checked_category(index); }

void api::t_category_get_num_events(int index, int& count) {
  checked_category(index);
  count = 0;
}

void api::t_category_changed(int& update_number) {
  tools::state();
  update_number = 0;
}

}  // namespace berth::runtime::mpi
