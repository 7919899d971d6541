#pragma once

#include <fmt/core.h>

#include <optional>

#include "api/time.h"
#include "cmd/command_line.h"

namespace ballast::cmd {

// Converts flags' values one after another, and keeps the first complaint.
class FlagChecks {
 public:
  void Require(bool holds, std::string_view flag, std::string_view complaint) {
    if (!holds && !error_) error_ = {fmt::format("{}: {}", SpellingOf(flag), complaint)};
  }

  template <typename T>
  T Take(std::string_view flag, Result<T> value) {
    if (value) return std::move(*value);
    Require(false, flag, value.error().message);
    return T{};
  }

  Duration TakeDuration(std::string_view flag, const std::string& text, Duration least = {}) {
    constexpr std::chrono::hours kMaxDuration{24 * 365};
    const Duration value = Take(flag, ParseDuration(text));
    Require(value >= least && value <= kMaxDuration, flag,
            fmt::format("{} is not from {} to {}", text, FormatDuration(least),
                        FormatDuration(kMaxDuration)));
    return value;
  }

  template <typename T>
  T TakeBetween(std::string_view flag, T value, T least, T most) {
    Require(value >= least && value <= most, flag,
            fmt::format("{} is not from {} to {}", value, least, most));
    return value;
  }

  [[nodiscard]] const std::optional<Error>& error() const { return error_; }

 private:
  std::optional<Error> error_;
};

}  // namespace ballast::cmd
