#include "encoding/json_view.h"

#include <simdjson.h>

#include <bit>
#include <type_traits>
#include <vector>

#include "api/arithmetic.h"
#include "api/limits.h"
#include "encoding/json.h"
#include "encoding/json_abridger.h"

namespace ballast {

struct JsonDocument::Parser : simdjson::dom::parser {};

namespace {

namespace dom = simdjson::dom;

thread_local std::vector<std::unique_ptr<JsonDocument::Parser>> idle_parsers;

JsonView ViewOf(dom::element element) {
  return element.is_null() ? JsonView() : JsonView(std::bit_cast<JsonView::Handle>(element));
}

template <typename T>
std::optional<T> As(JsonView view) {
  T value{};
  if (!view || std::bit_cast<dom::element>(view).get(value) != simdjson::SUCCESS)
    return std::nullopt;
  return value;
}

template <typename Value>
using ContainerOf = std::conditional_t<std::is_same_v<Value, JsonView>, dom::array, dom::object>;

template <typename Value>
JsonView::Range<Value> RangeOf(JsonView view) {
  const auto container = As<ContainerOf<Value>>(view);
  if (!container) return {};
  return {{std::bit_cast<JsonView::Handle>(container->begin())},
          {std::bit_cast<JsonView::Handle>(container->end())}};
}

}  // namespace

template <typename Value>
Value JsonView::Range<Value>::Iterator::operator*() const {
  const auto at = std::bit_cast<typename ContainerOf<Value>::iterator>(position);
  if constexpr (std::is_same_v<Value, JsonView>) {
    return ViewOf(*at);
  } else {
    return {at.key(), ViewOf(at.value())};
  }
}

template <typename Value>
void JsonView::Range<Value>::Iterator::operator++() {
  auto at = std::bit_cast<typename ContainerOf<Value>::iterator>(position);
  position = std::bit_cast<Handle>(++at);
}

template struct JsonView::Range<JsonView>;
template struct JsonView::Range<JsonView::Member>;

JsonView JsonView::operator[](std::string_view key) const {
  const auto object = As<dom::object>(*this);
  dom::element found;
  return object && object->at_key(key).get(found) == simdjson::SUCCESS ? ViewOf(found) : JsonView();
}

std::string_view JsonView::Text() const { return As<std::string_view>(*this).value_or(""); }
std::string JsonView::String() const { return std::string(Text()); }
bool JsonView::IsTrue() const { return As<bool>(*this).value_or(false); }
std::optional<std::int64_t> JsonView::Int64() const { return As<std::int64_t>(*this); }
std::optional<double> JsonView::Real() const { return As<double>(*this); }
bool JsonView::IsText() const { return As<std::string_view>(*this).has_value(); }
bool JsonView::IsObject() const { return As<dom::object>(*this).has_value(); }
JsonView::Range<JsonView> JsonView::Items() const { return RangeOf<JsonView>(*this); }
JsonView::Range<JsonView::Member> JsonView::Members() const { return RangeOf<Member>(*this); }

std::optional<int> JsonView::Int() const {
  const std::optional<std::int64_t> value = Int64();
  return value ? std::optional(Saturate<int>(*value)) : std::nullopt;
}

std::string JsonView::Dump() const {
  return *this ? simdjson::minify(std::bit_cast<dom::element>(element_)) : "";
}

void JsonDocument::Recycle::operator()(Parser* parser) const {
  std::unique_ptr<Parser> owned(parser);
  if (parser->capacity() <= kMebibyte / 4) idle_parsers.push_back(std::move(owned));
}

Result<JsonDocument> JsonDocument::Parse(std::string_view text) {
  static_assert(kMaxNesting == simdjson::DEFAULT_MAX_DEPTH);
  if (idle_parsers.empty()) idle_parsers.push_back(std::make_unique<Parser>());
  JsonDocument document;
  document.parser_.reset(idle_parsers.back().release());
  idle_parsers.pop_back();
  simdjson::dom::element root;
  auto error =
      text.empty() ? simdjson::EMPTY : document.parser_->parse(text.data(), text.size()).get(root);
  // Any user can store deep nesting, or a large float, which Go writes as plain digits and simdjson
  // refuses as an integer out of range. Neither must make the object unreadable.
  if (error == simdjson::DEPTH_ERROR || error == simdjson::NUMBER_ERROR) {
    JsonAbridger shallow(kKeptNesting);
    shallow.Feed(text);
    error = document.parser_->parse(shallow.text().data(), shallow.text().size()).get(root);
    if (error == simdjson::NUMBER_ERROR) {
      const std::string repaired = WithHugeIntegersAsReals(shallow.text());
      error = document.parser_->parse(repaired.data(), repaired.size()).get(root);
    }
  }
  if (error != simdjson::SUCCESS) {
    return Error{std::string("malformed JSON: ") + simdjson::error_message(error)};
  }
  if (!root.is_object()) return Error{"malformed JSON: not an object"};
  document.root_ = ViewOf(root);
  return document;
}

}  // namespace ballast
