#include "encoding/base64.h"

#include <yaml-cpp/binary.h>

#include <algorithm>
#include <vector>

namespace ballast {

std::string EncodeBase64(std::string_view bytes) {
  return YAML::EncodeBase64(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
}

std::string DecodeBase64(const std::string& text) {
  // The library would read outside its table for a byte that is not ASCII.
  if (std::ranges::any_of(text, [](unsigned char c) { return c > '~'; })) return "";
  const std::vector<unsigned char> bytes = YAML::DecodeBase64(text);
  return {bytes.begin(), bytes.end()};
}

}  // namespace ballast
