#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "encoding/json_abridger.h"
#include "encoding/json_view.h"

namespace ballast::kube {

// `unreadable` is null, or else says why `object` is only an outline: the short scalars of its
// metadata, and little else. An error abandons the stream.
using OnObject = std::function<Result<Ok>(JsonView object, const Error* unreadable)>;

// Parses one list item or watch event after another, in bounded memory whatever their size.
class ObjectReader {
 public:
  // `metadata_depth` counts the braces around an object's name.
  ObjectReader(int metadata_depth, OnObject on_object)
      : metadata_depth_(metadata_depth), on_object_(std::move(on_object)) {}

  Result<Ok> Append(std::string_view bytes);
  // Delivers the object that ends with `tail`, without a copy if it came in one piece.
  Result<Ok> Finish(std::string_view tail);

  [[nodiscard]] bool empty() const { return size_ == 0; }

 private:
  void BeginOutline(std::string_view bytes);
  Result<Ok> DeliverOutline(const Error& why);

  int metadata_depth_;
  OnObject on_object_;
  std::size_t size_ = 0;
  std::string partial_;
  std::optional<JsonAbridger> outline_;  // In place of `partial_`, once that is over the limit.
};

}  // namespace ballast::kube
