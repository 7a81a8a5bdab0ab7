#include <utility>

#include "runtime/mpi/api.hpp"

namespace berth::runtime::mpi {
namespace {

std::string_view checked_key(std::string_view key) {
  if (key.empty() || key.size() > MPI_MAX_INFO_KEY)
    reject(MPI_ERR_INFO_KEY, "the key's length", std::ssize(key), "outside 1 to MPI_MAX_INFO_KEY");
  return key;
}

}  // namespace

void api::info_create(MPI_Info& info) { info = handle_for(Info{}); }

void api::info_create_env(int /*argc*/, char** /*the library knows the command*/, MPI_Info& info) {
  info = handle_for(environment_info());
}

void api::info_dup(Info& info, MPI_Info& copy) { copy = handle_for(info); }

void api::info_free(MPI_Info& info) {
  info_of(info);
  if (info == MPI_INFO_ENV) fail(MPI_ERR_INFO, "MPI_INFO_ENV cannot be freed");
  lasting().infos.remove(std::exchange(info, MPI_INFO_NULL));
}

void api::info_set(Info& info, std::string_view key, std::string_view value) {
  if (value.size() > MPI_MAX_INFO_VAL)
    reject(MPI_ERR_INFO_VALUE, "the value's length", std::ssize(value), "more than MPI_MAX_INFO_VAL");
  info.set(checked_key(key), value);
}

void api::info_delete(Info& info, std::string_view key) {
  if (!info.erase(checked_key(key)))
    throw Failure(MPI_ERR_INFO_NOKEY, "there is no key \"" + std::string(key) + "\"");
}

void api::info_get(Info& info, std::string_view key, int capacity, char* value, int& flag) {
  if (capacity < 0) reject(MPI_ERR_ARG, "the value's length", capacity, "which is negative");
  const auto text = info.get(checked_key(key));
  flag = text ? 1 : 0;
  if (text) copy_text(*text, TextBuffer{value, static_cast<std::size_t>(capacity) + 1});
}

void api::info_get_string(Info& info, std::string_view key, int& size, char* value, int& flag) {
  if (size > 0) required(value, "value");
  const auto text = info.get(checked_key(key));
  flag = text ? 1 : 0;
  if (text) copy_text(*text, SizedText{value, &size});
}

void api::info_get_valuelen(Info& info, std::string_view key, int& length, int& flag) {
  const auto text = info.get(checked_key(key));
  flag = text ? 1 : 0;
  if (text) length = static_cast<int>(text->size());
}

void api::info_get_nkeys(Info& info, int& count) { count = static_cast<int>(info.entries.size()); }

void api::info_get_nthkey(Info& info, int index, TextBuffer key) {
  if (index < 0 || index >= std::ssize(info.entries))
    reject(MPI_ERR_ARG, "the key's number", index, "and there is no such key");
  copy_text(info.entries[static_cast<std::size_t>(index)].first, key);
}

}  // namespace berth::runtime::mpi
