#include "runtime/file.h"

#include <fmt/core.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "api/limits.h"

namespace ballast {

Result<std::string> ReadFile(const std::filesystem::path& path, std::size_t limit) {
  std::ifstream file(path, std::ios::binary);
  std::string text;
  std::array<char, 16384> block{};
  while (file && text.size() <= limit) {
    file.read(block.data(), block.size());
    text.append(block.data(), file.gcount());
  }
  if (text.size() > limit) {
    return Error{fmt::format("{} is over the limit of {} MiB", path.string(), limit / kMebibyte)};
  }
  if (!file.eof())
    return Error{fmt::format("cannot read {}: {}", path.string(), std::strerror(errno))};
  return text;
}

}  // namespace ballast
