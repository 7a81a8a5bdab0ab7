#pragma once

// What the Fortran library needs of the MPI library beyond the standard's C interface. With these, it keeps
// its own data in step with an object even when C code completes or frees that object.
namespace berth::runtime {

enum class RequestEvent {
  // MPI_Start is about to start the request.
  starting,
  // The program is about to learn that the request is complete. This may come more than once for each start.
  complete,
  // MPI has let go of the request and its buffers. No event follows.
  destroyed
};

using RequestCallback = void(void* state, RequestEvent event);
// `change` is 1 when an attribute takes the value, and -1 when one has given it up.
using AttributeCallback = void(void* value, int change);

extern "C" {
// Registers a callback for each event of the request. `request` is a handle of MPICH's ABI.
[[gnu::visibility("default")]] void berth_observe_request(int request, RequestCallback* callback,
                                                          void* state);
// Registers a callback for each later time that an attribute takes or gives up a value.
[[gnu::visibility("default")]] void berth_observe_attributes(AttributeCallback* callback);
}

}  // namespace berth::runtime
