#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "api/result.h"

// Both splitters cut a byte stream into JSON objects, wherever its chunks happen to end, and hold
// one object at a time. After an error, the callback's own included, they must not be fed again.
namespace ballast::kube {

using OnObjectText = std::function<Result<Ok>(std::string_view)>;

// For a watch: one object on each line. An unfinished last line is never delivered.
class LineSplitter {
 public:
  explicit LineSplitter(OnObjectText on_line) : on_line_(std::move(on_line)) {}

  Result<Ok> Feed(std::string_view bytes);

 private:
  OnObjectText on_line_;
  std::string partial_;
};

// For a list: the elements of the top-level "items".
class ListSplitter {
 public:
  explicit ListSplitter(OnObjectText on_item) : on_item_(std::move(on_item)) {}

  Result<Ok> Feed(std::string_view bytes);

  // The list without its items. If this parses, the list was complete.
  [[nodiscard]] const std::string& envelope() const { return envelope_; }

 private:
  enum class Place { kEnvelope, kBetweenItems, kItem };

  // Each consumes from the front of `bytes` until `place_` changes.
  Result<Ok> ScanEnvelope(std::string_view& bytes);
  Result<Ok> ScanGap(std::string_view& bytes);
  Result<Ok> ScanItem(std::string_view& bytes);

  // The position just after the next bracket that is not inside a string, or npos.
  std::size_t SkipPastBracket(std::string_view bytes, std::size_t from);

  OnObjectText on_item_;
  std::string envelope_;
  std::string partial_;
  std::size_t total_ = 0;
  Place place_ = Place::kEnvelope;
  int depth_ = 0;
  bool in_string_ = false;
  bool escaped_ = false;
};

}  // namespace ballast::kube
