#pragma once

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <utility>

#include "runtime/mpi/abi/statuses.hpp"
#include "runtime/mpi/domains.hpp"

// What an entry point gives the core in place of the program's pointers. Each class is used as a temporary:
// it converts to the pointer that the core takes, and its destructor writes back what the core has changed.
// A null pointer stays null, so that the core can report it.
namespace berth::runtime::mpi::boundary {

inline int error_to_program(int code) {
  return code == MPI_SUCCESS ? MPI_SUCCESS : domain::ErrorCode::to_program(code);
}

// The domain of a count of any width. One that does not fit the program's type is MPI_UNDEFINED.
template <class Integer>
struct Number {
  using Core = MPI_Count;
  using Program = Integer;
  static Core to_core(Program value) { return value; }
  static Program to_program(Core value) {
    return std::in_range<Program>(value) ? static_cast<Program>(value) : MPI_UNDEFINED;
  }
};

// The program's variable is not read, since it need not hold a valid handle.
template <class Domain>
class Result {
 public:
  using Core = typename Domain::Core;

  explicit Result(typename Domain::Program* variable) : variable_(variable) {}
  Result(const Result&) = delete;
  Result& operator=(const Result&) = delete;
  ~Result() {
    if (variable_ != nullptr && value_ != unset) *variable_ = Domain::to_program(value_);
  }

  operator Core*() { return variable_ != nullptr ? &value_ : nullptr; }

 private:
  static constexpr auto unset = static_cast<Core>(invalid_value + 1 + (1 << 24));

  typename Domain::Program* variable_;
  Core value_ = unset;
};

template <class Domain>
class Changed {
 public:
  using Core = typename Domain::Core;

  explicit Changed(typename Domain::Program* variable)
      : variable_(variable), before_(variable != nullptr ? Domain::to_core(*variable) : Core{}) {}
  Changed(const Changed&) = delete;
  Changed& operator=(const Changed&) = delete;
  ~Changed() {
    if (variable_ != nullptr && value_ != before_) *variable_ = Domain::to_program(value_);
  }

  operator Core*() { return variable_ != nullptr ? &value_ : nullptr; }

 private:
  typename Domain::Program* variable_;
  Core before_;
  Core value_ = before_;
};

template <class Domain>
InputArray<typename Domain::Core> input_array(const typename Domain::Program* items) {
  return {items, [](const void* array, std::size_t index) {
            return Domain::to_core(static_cast<const typename Domain::Program*>(array)[index]);
          }};
}

template <class Domain>
OutputArray<typename Domain::Core> output_array(typename Domain::Program* items) {
  return {items, [](void* array, std::size_t index, typename Domain::Core value) {
            static_cast<typename Domain::Program*>(array)[index] = Domain::to_program(value);
          }};
}

inline ContentsIntegers contents_integers(int* items) {
  return {items, domain::Order::to_program, domain::Distribution::to_program,
          domain::DistributionArgument::to_program};
}

// Requests are copied, because a wait reads each of them many times.
class GivenRequests {
 public:
  GivenRequests(const ::MPI_Request* requests, int count)
      : is_null_(requests == nullptr),
        handles_(static_cast<std::size_t>(is_null_ ? 0 : std::max(count, 0)),
                 boost::container::default_init) {
    for (MPI_Request& handle : handles_) handle = domain::Request::to_core(*requests++);
  }

  operator MPI_Request*() { return is_null_ ? nullptr : handles_.data(); }

 protected:
  bool is_null_;
  boost::container::small_vector<MPI_Request, 256> handles_;
};

// The only change that the core makes to such an array is to set a request to null.
class ChangedRequests : public GivenRequests {
 public:
  ChangedRequests(::MPI_Request* requests, int count) : GivenRequests(requests, count), requests_(requests) {}
  ChangedRequests(const ChangedRequests&) = delete;
  ChangedRequests& operator=(const ChangedRequests&) = delete;
  ~ChangedRequests() {
    for (std::size_t index = 0; index < handles_.size(); ++index) {
      if (handles_[index] == MPI_REQUEST_NULL)
        requests_[index] = domain::Request::to_program(MPI_REQUEST_NULL);
    }
  }

 private:
  ::MPI_Request* requests_;
};

// Returns the pointer with the address `own` replaced by the address `other`.
template <class Value>
Value* replaced(Value* pointer, MPI_Aint own, MPI_Aint other) {
  return own != other && address_of(pointer) == own ? reinterpret_cast<Value*>(pointer_to(other)) : pointer;
}

template <class Value>
Value* buffer_address(Value* address) {
  return replaced(address, constant::MPI_IN_PLACE, MPI_IN_PLACE);
}

inline void* attached_buffer(void* address) {
  return replaced(address, constant::MPI_BUFFER_AUTOMATIC, MPI_BUFFER_AUTOMATIC);
}

template <class Integer>
Integer* weights_of(Integer* weights) {
  return replaced(replaced(weights, constant::MPI_UNWEIGHTED, MPI_UNWEIGHTED), constant::MPI_WEIGHTS_EMPTY,
                  MPI_WEIGHTS_EMPTY);
}

class DetachedBuffer {
 public:
  explicit DetachedBuffer(void* variable) : variable_(static_cast<void**>(variable)) {}
  DetachedBuffer(const DetachedBuffer&) = delete;
  DetachedBuffer& operator=(const DetachedBuffer&) = delete;
  ~DetachedBuffer() {
    if (variable_ != nullptr)
      *variable_ = replaced(address_, MPI_BUFFER_AUTOMATIC, constant::MPI_BUFFER_AUTOMATIC);
  }

  operator void**() { return variable_ != nullptr ? &address_ : nullptr; }

 private:
  void** variable_;
  void* address_ = nullptr;
};

class AttributeResult {
 public:
  explicit AttributeResult(void* variable) : variable_(static_cast<void**>(variable)) {}
  AttributeResult(const AttributeResult&) = delete;
  AttributeResult& operator=(const AttributeResult&) = delete;
  ~AttributeResult();

  operator AttributeValue*() { return variable_ != nullptr ? &value_ : nullptr; }

 private:
  void** variable_;
  AttributeValue value_;
};

}  // namespace berth::runtime::mpi::boundary
