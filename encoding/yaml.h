#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "api/result.h"

namespace ballast {

// The documents of a YAML or JSON file that are not empty. An error gives the line, but none of the
// text, which may be a credential.
Result<std::vector<nlohmann::json>> ParseYaml(const std::string& text);

}  // namespace ballast
