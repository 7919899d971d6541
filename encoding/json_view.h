#pragma once

#include <simdjson.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "api/result.h"

namespace ballast {

// A value inside a JsonDocument, valid while that lives. Whatever is absent, null or of another
// type reads as empty, so lookups chain without checks.
class JsonView {
 public:
  JsonView() = default;
  explicit JsonView(simdjson::dom::element element)
      : element_(element), present_(!element.is_null()) {}

  explicit operator bool() const { return present_; }

  JsonView operator[](std::string_view key) const {
    simdjson::dom::element found;
    return present_ && element_.at_key(key).get(found) == simdjson::SUCCESS ? JsonView(found)
                                                                            : JsonView();
  }

  [[nodiscard]] std::string_view Text() const { return As<std::string_view>().value_or(""); }
  [[nodiscard]] std::string String() const { return std::string(Text()); }
  [[nodiscard]] bool IsTrue() const { return As<bool>().value_or(false); }
  [[nodiscard]] std::optional<std::int64_t> Int64() const { return As<std::int64_t>(); }
  [[nodiscard]] std::optional<double> Real() const { return As<double>(); }
  // Saturates.
  [[nodiscard]] std::optional<int> Int() const;
  [[nodiscard]] bool IsText() const { return present_ && element_.is_string(); }
  [[nodiscard]] bool IsObject() const { return present_ && element_.is_object(); }

  // Minified JSON; empty if absent.
  [[nodiscard]] std::string Dump() const;

  // What a range-for needs to walk an array, or an object's (key, value) pairs.
  template <typename Container>
  class Range;
  [[nodiscard]] Range<simdjson::dom::array> Items() const;
  [[nodiscard]] Range<simdjson::dom::object> Members() const;

 private:
  template <typename T>
  [[nodiscard]] std::optional<T> As() const {
    T value{};
    if (!present_ || element_.get(value) != simdjson::SUCCESS) return std::nullopt;
    return value;
  }

  simdjson::dom::element element_;
  bool present_ = false;
};

template <typename Container>
class JsonView::Range {
 public:
  struct Iterator {
    auto operator*() const {
      if constexpr (std::is_same_v<Container, simdjson::dom::array>) {
        return JsonView(*position);
      } else {
        return std::pair(position.key(), JsonView(position.value()));
      }
    }
    void operator++() { ++position; }
    bool operator!=(const Iterator& other) const { return position != other.position; }

    typename Container::iterator position;
  };

  explicit Range(const std::optional<Container>& container) {
    if (!container) return;
    begin_ = {container->begin()};
    end_ = {container->end()};
  }

  [[nodiscard]] Iterator begin() const { return begin_; }
  [[nodiscard]] Iterator end() const { return end_; }
  [[nodiscard]] bool empty() const { return !(begin_ != end_); }

 private:
  Iterator begin_{};
  Iterator end_{};
};

inline JsonView::Range<simdjson::dom::array> JsonView::Items() const {
  return Range(As<simdjson::dom::array>());
}

inline JsonView::Range<simdjson::dom::object> JsonView::Members() const {
  return Range(As<simdjson::dom::object>());
}

// One parsed JSON object. Parsers are reused, so a stream of small documents allocates nothing.
class JsonDocument {
 public:
  static Result<JsonDocument> Parse(std::string_view text);

  [[nodiscard]] JsonView root() const { return root_; }

 private:
  struct Recycle {
    void operator()(simdjson::dom::parser* parser) const;
  };

  std::unique_ptr<simdjson::dom::parser, Recycle> parser_;
  JsonView root_;
};

}  // namespace ballast
