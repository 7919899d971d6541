#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "kube/cache/object_reader.h"

// Both splitters cut a byte stream into JSON objects, wherever its chunks happen to end, and hold
// one object at a time. After an error, the callback's own included, they must not be fed again.
namespace ballast::kube {

// For a watch: one object on each line. An unfinished last line is never delivered.
class LineSplitter {
 public:
  explicit LineSplitter(OnObject on_event) : event_(3, std::move(on_event)) {}

  Result<Ok> Feed(std::string_view bytes);

 private:
  ObjectReader event_;
};

// For a list: the elements of the top-level "items".
class ListSplitter {
 public:
  explicit ListSplitter(OnObject on_item) : item_(2, std::move(on_item)) {}

  Result<Ok> Feed(std::string_view bytes);

  // The list without its items. If this parses, the list was complete.
  [[nodiscard]] const std::string& envelope() const { return envelope_; }
  [[nodiscard]] std::size_t bytes_fed() const { return total_; }

 private:
  enum class Place { kEnvelope, kBetweenItems, kItem };

  // Each consumes from the front of `bytes` until `place_` changes.
  Result<Ok> ScanEnvelope(std::string_view& bytes);
  Result<Ok> ScanGap(std::string_view& bytes);
  Result<Ok> ScanItem(std::string_view& bytes);

  // The position just after the next bracket that is not inside a string, or npos.
  std::size_t SkipPastBracket(std::string_view bytes, std::size_t from);

  ObjectReader item_;
  std::string envelope_;
  std::size_t total_ = 0;
  Place place_ = Place::kEnvelope;
  std::int64_t depth_ = 0;
  bool in_string_ = false;
  bool escaped_ = false;
};

}  // namespace ballast::kube
