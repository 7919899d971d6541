#pragma once

#include <string>
#include <string_view>
#include <unordered_map>

namespace ballast {

// Lets a table keyed by std::string be searched with a string_view.
struct TextHash {
  using is_transparent = void;
  std::size_t operator()(std::string_view text) const {
    return std::hash<std::string_view>{}(text);
  }
};

template <typename T>
using TextMap = std::unordered_map<std::string, T, TextHash, std::equal_to<>>;

// Null if absent.
template <typename Map>
[[nodiscard]] auto* FindIn(Map& map, const auto& key) {
  const auto found = map.find(key);
  return found == map.end() ? nullptr : &found->second;
}

}  // namespace ballast
