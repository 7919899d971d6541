#pragma once

#include <functional>
#include <string_view>
#include <utility>

#include "encoding/json_view.h"
#include "kube/cache/splitter.h"

namespace ballast::kube {

// Decodes a list response item by item, as its bytes arrive.
class ListReader {
 public:
  // The arguments are as for OnObject.
  explicit ListReader(std::function<void(JsonView item, const Error* unreadable)> on_item)
      : splitter_([on_item = std::move(on_item)](JsonView item, const Error* unreadable) {
          on_item(item, unreadable);
          return Ok{};
        }) {}

  Result<Ok> Feed(std::string_view bytes) { return splitter_.Feed(bytes); }
  [[nodiscard]] std::size_t bytes_fed() const { return splitter_.bytes_fed(); }

  // The list without its items, or an error if what arrived was not one whole list.
  Result<JsonDocument> Finish() const {
    Result<JsonDocument> list = JsonDocument::Parse(splitter_.envelope());
    if (!list) return list;
    for (const auto& [key, value] : list->root().Members()) {
      // Go writes an empty list as null.
      if (key == "items" && (!value || value.Dump() == "[]")) return list;
    }
    return Error{"malformed response: it is not a list"};
  }

 private:
  ListSplitter splitter_;
};

}  // namespace ballast::kube
