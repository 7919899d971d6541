#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "api/result.h"

namespace ballast {

// A value inside a JsonDocument, valid while that lives. Whatever is absent, null or of another
// type reads as empty, so lookups chain without checks.
class JsonView {
 public:
  // The bytes of a simdjson element or iterator. Its header is too slow to compile to be here.
  using Handle = std::array<std::uintptr_t, 2>;
  using Member = std::pair<std::string_view, JsonView>;

  // What a range-for needs to walk an array's JsonViews or an object's Members.
  template <typename Value>
  struct Range {
    struct Iterator {
      Value operator*() const;
      void operator++();
      bool operator==(const Iterator&) const = default;

      Handle position{};
    };

    [[nodiscard]] Iterator begin() const { return first; }
    [[nodiscard]] Iterator end() const { return last; }
    [[nodiscard]] bool empty() const { return first == last; }

    Iterator first;
    Iterator last;
  };

  JsonView() = default;
  explicit JsonView(Handle element) : element_(element) {}

  explicit operator bool() const { return element_[0] != 0; }
  JsonView operator[](std::string_view key) const;

  [[nodiscard]] std::string_view Text() const;
  [[nodiscard]] std::string String() const;
  [[nodiscard]] bool IsTrue() const;
  [[nodiscard]] std::optional<std::int64_t> Int64() const;
  [[nodiscard]] std::optional<double> Real() const;
  // Saturates.
  [[nodiscard]] std::optional<int> Int() const;
  [[nodiscard]] bool IsText() const;
  [[nodiscard]] bool IsObject() const;
  // Minified JSON; empty if absent.
  [[nodiscard]] std::string Dump() const;

  [[nodiscard]] Range<JsonView> Items() const;
  [[nodiscard]] Range<Member> Members() const;

 private:
  Handle element_{};
};

// One parsed JSON object. Parsers are reused, so a stream of small documents allocates nothing.
class JsonDocument {
 public:
  struct Parser;

  static Result<JsonDocument> Parse(std::string_view text);

  [[nodiscard]] JsonView root() const { return root_; }

 private:
  struct Recycle {
    void operator()(Parser* parser) const;
  };

  std::unique_ptr<Parser, Recycle> parser_;
  JsonView root_;
};

}  // namespace ballast
