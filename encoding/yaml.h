#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "api/result.h"

namespace ballast {

// The documents of a YAML or JSON file that are not empty. An error gives the line, but none of the
// text, which may be a credential.
Result<std::vector<nlohmann::json>> ParseYaml(const std::string& text);

// Null if `object` is not an object or lacks the key.
[[nodiscard]] const nlohmann::json& FieldOf(const nlohmann::json& object, const std::string& key);

// A scalar as text, whether or not it was quoted; empty for anything else.
[[nodiscard]] std::string TextOf(const nlohmann::json& value);
[[nodiscard]] std::string TextOf(const nlohmann::json& object, const std::string& key);

// Never throws: bytes that are not UTF-8, as in a server's error page, are replaced.
[[nodiscard]] std::string Serialize(const nlohmann::json& value);

}  // namespace ballast
