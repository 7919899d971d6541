#pragma once

#include <optional>

#include "api/result.h"

namespace ballast {

struct Pending {};

// Something that arrives in the background. It is pending, has failed, or is ready and then
// converts to true. Reading a side that is absent is a bug.
template <typename T, typename E = Error>
class [[nodiscard]] Loadable {
 public:
  Loadable(Pending /*pending*/ = {}) {}
  Loadable(T value) : value_(std::move(value)) {}
  Loadable(E error) : error_(std::move(error)) {}

  [[nodiscard]] bool pending() const { return !value_ && !error_; }
  [[nodiscard]] bool failed() const { return error_.has_value(); }
  explicit operator bool() const { return value_.has_value(); }

  T& operator*() { return value_.value(); }
  const T& operator*() const { return value_.value(); }
  T* operator->() { return &**this; }
  const T* operator->() const { return &**this; }
  const E& error() const { return error_.value(); }

  bool operator==(const Loadable&) const = default;

  // The same error, or else pending: for passing on one that is not ready.
  template <typename Other>
  Loadable<Other, E> As() const {
    return error_ ? Loadable<Other, E>(*error_) : Pending{};
  }

 private:
  std::optional<T> value_;
  std::optional<E> error_;
};

}  // namespace ballast
