#include "encoding/json_view.h"

#include <nlohmann/json.hpp>
#include <vector>

#include "api/arithmetic.h"
#include "encoding/limits.h"

namespace ballast {
namespace {

thread_local std::vector<std::unique_ptr<simdjson::dom::parser>> idle_parsers;

// Go writes a large float as plain digits, which simdjson refuses as an integer out of range. Any
// user can store one in a custom resource, and it must not make the whole list unreadable.
std::string WithHugeIntegersAsReals(std::string_view text) {
  bool too_deep = false;
  const auto limit_depth = [&](int depth, auto /*event*/, const auto& /*value*/) {
    too_deep |= depth > kMaxNesting;
    return !too_deep;
  };
  const auto document = nlohmann::json::parse(text, limit_depth, /*allow_exceptions=*/false);
  return document.is_discarded() || too_deep ? std::string(text) : document.dump();
}

}  // namespace

std::optional<int> JsonView::Int() const {
  const std::optional<std::int64_t> value = Int64();
  return value ? std::optional(Saturate<int>(*value)) : std::nullopt;
}

std::string JsonView::Dump() const { return present_ ? simdjson::minify(element_) : ""; }

void JsonDocument::Recycle::operator()(simdjson::dom::parser* parser) const {
  std::unique_ptr<simdjson::dom::parser> owned(parser);
  if (parser->capacity() <= kMebibyte / 4) idle_parsers.push_back(std::move(owned));
}

Result<JsonDocument> JsonDocument::Parse(std::string_view text) {
  static_assert(kMaxNesting == simdjson::DEFAULT_MAX_DEPTH);
  if (idle_parsers.empty()) idle_parsers.push_back(std::make_unique<simdjson::dom::parser>());
  JsonDocument document;
  document.parser_.reset(idle_parsers.back().release());
  idle_parsers.pop_back();
  simdjson::dom::element root;
  auto error =
      text.empty() ? simdjson::EMPTY : document.parser_->parse(text.data(), text.size()).get(root);
  if (error == simdjson::NUMBER_ERROR) {
    const std::string repaired = WithHugeIntegersAsReals(text);
    error = document.parser_->parse(repaired.data(), repaired.size()).get(root);
  }
  if (error != simdjson::SUCCESS) {
    return Error{std::string("malformed JSON: ") + simdjson::error_message(error)};
  }
  if (!root.is_object()) return Error{"malformed JSON: not an object"};
  document.root_ = JsonView(root);
  return document;
}

}  // namespace ballast
