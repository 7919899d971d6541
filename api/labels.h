#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace ballast {

// Replaces a name where only equality matters.
enum class NameHash : std::uint64_t {};

[[nodiscard]] inline NameHash HashName(std::string_view name) {
  return NameHash{std::hash<std::string_view>{}(name)};
}

[[nodiscard]] inline NameHash HashLabel(std::string_view key, std::string_view value) {
  constexpr std::uint64_t kOddMultiplier = 0x9e3779b97f4a7c15;
  return NameHash{static_cast<std::uint64_t>(HashName(key)) * kOddMultiplier +
                  static_cast<std::uint64_t>(HashName(value))};
}

// The labels of one object.
class Labels {
 public:
  using Entry = std::pair<std::string, std::string>;

  Labels() = default;
  explicit Labels(std::vector<Entry> entries);

  [[nodiscard]] std::optional<std::string_view> Find(std::string_view key) const;

  // Sorted by key.
  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }

  bool operator==(const Labels&) const = default;

 private:
  std::vector<Entry> entries_;
};

// The forms of name that Kubernetes validates.
[[nodiscard]] bool IsDnsLabel(std::string_view text);
[[nodiscard]] bool IsDnsSubdomain(std::string_view text);
[[nodiscard]] bool IsLabelKey(std::string_view text);
[[nodiscard]] bool IsLabelValue(std::string_view text);
[[nodiscard]] bool IsPathSegment(std::string_view text);

}  // namespace ballast
