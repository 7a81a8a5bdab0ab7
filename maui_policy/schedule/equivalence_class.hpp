#pragma once

#include <algorithm>
#include <ext/pb_ds/assoc_container.hpp>
#include <optional>
#include <tuple>

#include "maui_policy/schedule/timeline.hpp"

namespace berth {

// A job's place among those that are otherwise alike.
struct Turn {
  Time eligible;
  JobKey job = 0;
  Seconds walltime{};

  friend bool operator<(const Turn& a, const Turn& b) {
    return std::tie(a.eligible, a.job) < std::tie(b.eligible, b.job);
  }
};

// Jobs that differ only in age and walltime, oldest first. Backfill can skip those that are too long without
// looking at them, which keeps a cycle's cost apart from the length of the queue.
class JobLine {
 public:
  void add(const Turn& turn) { turns_.insert(turn); }
  void remove(const Turn& turn) { turns_.erase(turn); }
  bool empty() const { return turns_.empty(); }
  const Turn& front() const { return *turns_.begin(); }

  std::optional<Turn> next(const Turn& after, Seconds longest) const {
    return search(turns_.node_begin(), after, longest);
  }

 private:
  // Keeps the shortest walltime of each subtree. The names are those that the tree asks for.
  template <class ConstNode, class Subtree, class Compare, class Allocator>
  struct KeepShortest {
    using metadata_type = Seconds;

    void operator()(Subtree node, ConstNode none) const {
      Seconds shortest = (*node)->walltime;
      for (const ConstNode child : {node.get_l_child(), node.get_r_child()}) {
        if (child != none) shortest = std::min(shortest, child.get_metadata());
      }
      const_cast<Seconds&>(node.get_metadata()) = shortest;
    }
  };
  using Tree =
      __gnu_pbds::tree<Turn, __gnu_pbds::null_type, std::less<>, __gnu_pbds::rb_tree_tag, KeepShortest>;

  std::optional<Turn> search(Tree::node_const_iterator node, const Turn& after, Seconds longest) const {
    if (node == turns_.node_end() || node.get_metadata() > longest) return std::nullopt;
    if (const Turn& here = **node; after < here) {
      if (const auto earlier = search(node.get_l_child(), after, longest)) return earlier;
      if (here.walltime <= longest) return here;
    }
    return search(node.get_r_child(), after, longest);
  }

  Tree turns_;
};

}  // namespace berth
