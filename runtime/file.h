#pragma once

#include <cstddef>
#include <filesystem>
#include <string>

#include "api/result.h"

namespace ballast {

// The whole file. The error names the path and the cause.
Result<std::string> ReadFile(const std::filesystem::path& path, std::size_t limit);

}  // namespace ballast
