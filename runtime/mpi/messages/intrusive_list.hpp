#pragma once

#include <boost/intrusive/list.hpp>

namespace berth::runtime::mpi {

// A list whose links are in its items, so that queueing a message allocates nothing. An item can unlink
// itself, and does so when it is destroyed. An item that is in several lists has a hook with a tag for each.
template <class Tag = void>
using ListHook = boost::intrusive::list_base_hook<boost::intrusive::tag<Tag>,
                                                  boost::intrusive::link_mode<boost::intrusive::auto_unlink>>;
template <class Item, class Tag = void>
using List = boost::intrusive::list<Item, boost::intrusive::base_hook<ListHook<Tag>>,
                                    boost::intrusive::constant_time_size<false>>;

}  // namespace berth::runtime::mpi
