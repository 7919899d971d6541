#include "encoding/yaml.h"

#include <fmt/core.h>
#include <yaml-cpp/yaml.h>

#include <cstdint>
#include <nlohmann/json.hpp>
#include <utility>

#include "encoding/json.h"

namespace ballast {
namespace {

using nlohmann::json;

json ScalarToJson(const YAML::Node& node) {
  const std::string& text = node.Scalar();
  if (node.Tag() != "?") return text;  // Quoted, or a block.
  if (text == "true" || text == "True" || text == "TRUE") return true;
  if (text == "false" || text == "False" || text == "FALSE") return false;
  // Only a number that prints as it was written, so that an unquoted name or token loses nothing.
  json number = json::parse(text, nullptr, /*allow_exceptions=*/false);
  return number.is_number() && number.dump() == text ? number : json(text);
}

// Aliases can make a small file expand without end, so nodes and depth are both counted.
json NodeToJson(const YAML::Node& node, int depth, std::int64_t& bytes_left) {
  constexpr int kMaxDepth = 100;
  bytes_left -=
      static_cast<std::int64_t>(sizeof(json) + (node.IsScalar() ? node.Scalar().size() : 0));
  if (depth > kMaxDepth || bytes_left < 0) {
    throw YAML::Exception(node.Mark(), "it is nested too deeply or expands too far");
  }
  if (node.IsScalar()) return ScalarToJson(node);
  json result = node.IsSequence() ? json::array() : node.IsMap() ? json::object() : json();
  for (const auto& child : node) {
    if (node.IsSequence()) {
      result.push_back(NodeToJson(child, depth + 1, bytes_left));
      continue;
    }
    const std::string key = TextOf(NodeToJson(child.first, depth + 1, bytes_left));
    json value = NodeToJson(child.second, depth + 1, bytes_left);
    if (key != "<<") {
      result[key] = std::move(value);
      continue;
    }
    for (const json& base : value.is_array() ? value : json::array({value})) {
      if (base.is_object()) result.insert(base.begin(), base.end());
    }
  }
  return result;
}

}  // namespace

Result<std::vector<json>> ParseYaml(const std::string& text) try {
  std::int64_t bytes_left = std::int64_t{64} << 20;
  std::vector<json> documents;
  for (const YAML::Node& node : YAML::LoadAll(text)) {
    if (!node.IsNull()) documents.push_back(NodeToJson(node, 0, bytes_left));
  }
  return documents;
} catch (const YAML::Exception& error) {
  return Error{fmt::format("invalid YAML at line {}: {}", error.mark.line + 1,
                           error.msg.substr(0, error.msg.find(':')))};
}

}  // namespace ballast
