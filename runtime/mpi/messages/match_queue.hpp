#pragma once

#include <array>
#include <boost/container_hash/hash.hpp>
#include <unordered_map>

#include "runtime/mpi/messages/envelope.hpp"
#include "runtime/mpi/messages/intrusive_list.hpp"

namespace berth::runtime::mpi {

// A queue of posted receives or unexpected messages. find() returns the oldest item whose envelope agrees
// with a given one, in all but the parts that `wildcards` names.
//
// That item is usually near the front, so the queue starts as a plain list. Only when a search has passed 32
// items are they all moved into a hash table. An item leaves the queue by unlinking itself.
template <class Item, Wildcards wildcards, class Tag = void>
class MatchQueue {
 public:
  void push(Item& item) { recent_.push_back(item); }

  // These two may return false when the exact answer is true, because the index can have empty entries.
  bool is_surely_empty() const { return recent_.empty() && index_.empty(); }
  bool is_surely_first(const Item& item) const {
    return !recent_.empty() && &recent_.front() == &item && index_.empty();
  }

  Item* find(const Envelope& envelope) {
    const Key key = key_of(envelope);
    if (index_.empty()) {
      if (recent_.empty()) return nullptr;
      if (key_of(recent_.front().envelope) == key) return &recent_.front();
    }
    return search(key);
  }

 private:
  static constexpr int max_scan = 32;

  struct Key {
    ProcessId peer;
    std::uint32_t context;
    std::int32_t tag;

    bool operator==(const Key&) const = default;
  };
  struct Hash {
    std::size_t operator()(const Key& key) const noexcept {
      return boost::hash_value(std::array{key.peer, static_cast<int>(key.context), key.tag});
    }
  };

  static Key key_of(const Envelope& envelope) {
    return {wildcards == Wildcards::none || wildcards == Wildcards::tag ? envelope.peer : 0,
            envelope.header.context,
            wildcards == Wildcards::none || wildcards == Wildcards::peer ? envelope.header.tag : 0};
  }

  [[gnu::noinline]] Item* search(Key key) {
    if (Item* const item = look_up(key)) return item;
    int passed = 0;
    for (Item& item : recent_) {
      if (key_of(item.envelope) == key) return &item;
      if (++passed == max_scan) break;
    }
    if (passed < max_scan) return nullptr;
    recent_.clear_and_dispose([this](Item* item) { index_[key_of(item->envelope)].push_back(*item); });
    return look_up(key);
  }

  Item* look_up(Key key) {
    if (index_.empty()) return nullptr;
    // Items leave empty entries behind. Sweeping them only this often keeps the amortised cost constant.
    if (lookups_until_sweep_-- == 0) {
      std::erase_if(index_, [](const auto& entry) { return entry.second.empty(); });
      lookups_until_sweep_ = index_.size();
    }
    const auto found = index_.find(key);
    return found == index_.end() || found->second.empty() ? nullptr : &found->second.front();
  }

  // The items that are not indexed. They are all newer than those in the index.
  List<Item, Tag> recent_;
  std::unordered_map<Key, List<Item, Tag>, Hash> index_;
  std::size_t lookups_until_sweep_ = 0;
};

}  // namespace berth::runtime::mpi
