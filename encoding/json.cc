#include "encoding/json.h"

#include <nlohmann/json.hpp>

namespace ballast {

using nlohmann::json;

const json& FieldOf(const json& object, std::string_view key) {
  static const json absent;
  const auto found = object.find(key);
  return found == object.end() ? absent : *found;
}

std::string TextOf(const json& value) {
  if (value.is_string()) return value;
  return value.is_number() || value.is_boolean() ? value.dump() : "";
}

std::string TextOf(const json& object, const std::string& key) {
  return TextOf(FieldOf(object, key));
}

std::string Serialize(const json& value) {
  return value.dump(-1, ' ', /*ensure_ascii=*/false, json::error_handler_t::replace);
}

std::string WithHugeIntegersAsReals(std::string_view text) {
  const auto document = json::parse(text, nullptr, /*allow_exceptions=*/false);
  return document.is_discarded() ? std::string(text) : document.dump();
}

}  // namespace ballast
