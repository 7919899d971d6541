#pragma once

#include <unistd.h>

#include <cstddef>
#include <map>
#include <string>
#include <string_view>

namespace ballast {

using Environment = std::map<std::string, std::string>;

// The environment as it was when this was first called, which must be before any thread starts.
inline const Environment& StartingEnvironment() {
  static const Environment environment = [] {
    Environment variables;
    for (char** each = environ; *each != nullptr; ++each) {
      const std::string_view text = *each;
      const std::size_t equals = text.find('=');
      variables.emplace(text.substr(0, equals), text.substr(equals + 1));
    }
    return variables;
  }();
  return environment;
}

}  // namespace ballast
