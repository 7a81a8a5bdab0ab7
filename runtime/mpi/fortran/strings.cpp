#include "runtime/mpi/fortran/strings.hpp"

#include <string_view>

#include "runtime/mpi/fortran/sentinels.hpp"

namespace berth::runtime::fortran {

std::string trimmed(const char* text, std::size_t length) {
  return {text, std::string_view(text, length).find_last_not_of(' ') + 1};
}

std::string stripped(const char* text, std::size_t length) {
  const std::size_t blanks = std::min(std::string_view(text, length).find_first_not_of(' '), length);
  return trimmed(text + blanks, length - blanks);
}

std::string text_buffer(std::size_t length) {
  std::string buffer(length + 1, '\0');
  return buffer;
}

void copy_padded(const char* text, char* destination, std::size_t length) {
  const std::size_t copied = std::string_view(text).copy(destination, length);
  std::fill_n(destination + copied, length - copied, ' ');
}

SizedText::SizedText(int given_length, std::size_t capacity)
    : size(given_length > 0 ? std::min(given_length, static_cast<int>(capacity)) + 1 : given_length),
      text_(size > 0 ? text_buffer(capacity) : "") {}

int SizedText::store(char* destination, std::size_t capacity) const {
  if (!text_.empty()) copy_padded(text_.c_str(), destination, capacity);
  return size - 1;
}

char** StringArrays::list_up_to_blank(const char* first, std::size_t length, std::size_t stride) {
  std::vector<char*>& list = lists_.emplace_back();
  for (const char* next = first; !strings_.emplace_back(stripped(next, length)).empty(); next += stride)
    list.push_back(strings_.back().data());
  list.push_back(nullptr);
  return list.data();
}

char** StringArrays::argv(const char* strings, std::size_t length) {
  return sentinels.argv_null.is(strings) ? nullptr : list_up_to_blank(strings, length, length);
}

char*** StringArrays::argvs(const char* strings, std::size_t length, int count) {
  if (sentinels.argvs_null.is(strings)) return nullptr;
  const auto rows = static_cast<std::size_t>(std::max(count, 0));
  for (std::size_t row = 0; row < rows; ++row)
    rows_.push_back(list_up_to_blank(strings + row * length, length, rows * length));
  return rows_.data();
}

char** StringArrays::commands(const char* strings, std::size_t length, int count) {
  std::vector<char*>& list = lists_.emplace_back();
  for (int each = 0; each < count; ++each, strings += length)
    list.push_back(strings_.emplace_back(stripped(strings, length)).data());
  return list.data();
}

}  // namespace berth::runtime::fortran
