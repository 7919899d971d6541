#pragma once

#include <stdexcept>
#include <string_view>
#include <utility>

#include "encoding/json_view.h"

namespace ballast {

// For JSON that a test wrote itself. Views of it last as long as the result.
inline JsonDocument Parsed(std::string_view text) {
  Result<JsonDocument> document = JsonDocument::Parse(text);
  if (!document) throw std::invalid_argument(document.error().message);
  return std::move(*document);
}

}  // namespace ballast
