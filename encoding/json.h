#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

// Small documents and writing. For reading what a server sends, see json_view.h.
namespace ballast {

// Null if `object` is not an object or lacks the key.
[[nodiscard]] const nlohmann::json& FieldOf(const nlohmann::json& object, std::string_view key);

// A scalar as text, whether or not it was quoted; empty for anything else.
[[nodiscard]] std::string TextOf(const nlohmann::json& value);
[[nodiscard]] std::string TextOf(const nlohmann::json& object, const std::string& key);

// Never throws: bytes that are not UTF-8, as in a server's error page, are replaced.
[[nodiscard]] std::string Serialize(const nlohmann::json& value);

// The same JSON, with integers beyond 64 bits written as reals. Other text is returned as it is.
// It recurses, so the caller must limit the nesting.
[[nodiscard]] std::string WithHugeIntegersAsReals(std::string_view text);

}  // namespace ballast
