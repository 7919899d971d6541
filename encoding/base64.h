#pragma once

#include <string>
#include <string_view>

namespace ballast {

[[nodiscard]] std::string EncodeBase64(std::string_view bytes);

// Empty if `text` is not base64.
[[nodiscard]] std::string DecodeBase64(const std::string& text);

}  // namespace ballast
