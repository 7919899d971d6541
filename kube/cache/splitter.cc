#include "kube/cache/splitter.h"

#include <fmt/core.h>

#include <algorithm>

#include "api/limits.h"

namespace ballast::kube {
namespace {

constexpr std::string_view kJsonSpace = " \t\r\n";

// Whether `envelope`, which ends in a bracket, has just opened the array of items.
bool OpensItems(std::string_view envelope) {
  for (const std::string_view token : {"[", ":", "\"items\""}) {
    envelope = envelope.substr(0, envelope.find_last_not_of(kJsonSpace) + 1);
    if (!envelope.ends_with(token)) return false;
    envelope.remove_suffix(token.size());
  }
  return !envelope.ends_with('\\');
}

}  // namespace

Result<Ok> LineSplitter::Feed(std::string_view bytes) {
  for (auto end = bytes.find('\n'); end != std::string_view::npos; end = bytes.find('\n')) {
    if (end > 0 || !event_.empty()) {
      if (auto taken = event_.Finish(bytes.substr(0, end)); !taken) return taken;
    }
    bytes.remove_prefix(end + 1);
  }
  return event_.Append(bytes);
}

Result<Ok> ListSplitter::Feed(std::string_view bytes) {
  total_ += bytes.size();
  if (total_ > kMaxListBytes) {
    return Error{fmt::format("the list is over the limit of {} MiB", kMaxListBytes / kMebibyte)};
  }
  while (!bytes.empty()) {
    auto scanned = place_ == Place::kItem           ? ScanItem(bytes)
                   : place_ == Place::kBetweenItems ? ScanGap(bytes)
                                                    : ScanEnvelope(bytes);
    if (!scanned) return scanned;
  }
  return Ok{};
}

std::size_t ListSplitter::SkipPastBracket(std::string_view bytes, std::size_t from) {
  bool in_string = in_string_;
  std::size_t at = from + (std::exchange(escaped_, false) ? 1 : 0);
  for (; at < bytes.size(); ++at) {
    const char c = bytes[at];
    // Setting this bit folds each square bracket onto its curly one.
    const int folded = c | 0x20;
    if (c == '"') {
      in_string = !in_string;
    } else if (c == '\\') {
      ++at;
    } else if ((folded == '{' || folded == '}') && !in_string) {
      depth_ += folded == '{' ? 1 : -1;
      in_string_ = false;
      return at + 1;
    }
  }
  in_string_ = in_string;
  escaped_ = at > bytes.size();
  return std::string_view::npos;
}

Result<Ok> ListSplitter::ScanEnvelope(std::string_view& bytes) {
  const std::size_t end = SkipPastBracket(bytes, 0);
  envelope_ += bytes.substr(0, end);
  bytes.remove_prefix(std::min(end, bytes.size()));
  if (envelope_.size() > kMaxObjectBytes) return Error{"malformed response: it is not a list"};
  if (end != std::string_view::npos && depth_ == 2 && OpensItems(envelope_)) {
    place_ = Place::kBetweenItems;
  }
  return Ok{};
}

Result<Ok> ListSplitter::ScanGap(std::string_view& bytes) {
  bytes.remove_prefix(std::min(bytes.find_first_not_of(", \t\r\n"), bytes.size()));
  if (bytes.empty()) return Ok{};
  if (bytes[0] != '{' && bytes[0] != ']') return Error{"malformed JSON: an item is not an object"};
  place_ = bytes[0] == '{' ? Place::kItem : Place::kEnvelope;
  return Ok{};
}

Result<Ok> ListSplitter::ScanItem(std::string_view& bytes) {
  constexpr int kDepthOfItems = 2;
  std::size_t end = 0;
  do {
    end = SkipPastBracket(bytes, end);
    if (end == std::string_view::npos) return item_.Append(std::exchange(bytes, {}));
  } while (depth_ > kDepthOfItems);
  const std::string_view tail = bytes.substr(0, end);
  bytes.remove_prefix(end);
  place_ = Place::kBetweenItems;
  return item_.Finish(tail);
}

}  // namespace ballast::kube
