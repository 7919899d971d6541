#pragma once

#include <string>
#include <utility>
#include <variant>

namespace ballast {

// A failure, worded for the operator who will read it.
struct Error {
  std::string message;

  bool operator==(const Error&) const = default;
};

// A value or the reason that there is none. Reading the one that is absent is a bug.
template <typename T, typename E = Error>
class [[nodiscard]] Result {
 public:
  Result(T value) : state_(std::in_place_index<0>, std::move(value)) {}
  Result(E error) : state_(std::in_place_index<1>, std::move(error)) {}

  explicit operator bool() const { return state_.index() == 0; }
  T& operator*() { return std::get<0>(state_); }
  const T& operator*() const { return std::get<0>(state_); }
  T* operator->() { return &**this; }
  const T* operator->() const { return &**this; }
  const E& error() const { return std::get<1>(state_); }

 private:
  std::variant<T, E> state_;
};

// The value of a Result that has nothing to return.
struct Ok {
  bool operator==(const Ok&) const = default;
};

}  // namespace ballast
