#include <vector>

#include "kube/cache/splitter.h"
#include "test/fuzz/fuzz.h"

namespace ballast::test {
namespace {

// Returns the objects, followed by the error if there is one, and otherwise by a list's envelope.
template <typename Splitter>
std::vector<std::string> SplitInChunks(std::string_view stream, std::size_t chunk) {
  std::vector<std::string> pieces;
  Splitter splitter([&](JsonView object, const Error* unreadable) -> Result<Ok> {
    Require(object.IsObject(), "only objects are delivered");
    pieces.push_back(object.Dump() + (unreadable != nullptr ? unreadable->message : ""));
    return Ok{};
  });
  for (std::size_t at = 0; at < stream.size(); at += chunk) {
    if (const Result<Ok> fed = splitter.Feed(stream.substr(at, chunk)); !fed) {
      pieces.push_back(fed.error().message);
      return pieces;
    }
  }
  if constexpr (std::is_same_v<Splitter, kube::ListSplitter>) pieces.push_back(splitter.envelope());
  return pieces;
}

template <typename Splitter>
void CheckChunks(std::string_view stream, std::size_t chunk) {
  Require(SplitInChunks<Splitter>(stream, chunk) == SplitInChunks<Splitter>(stream, stream.size()),
          "it does not matter where chunks end");
}

}  // namespace

void CheckInput(std::string_view input) {
  if (input.empty()) return;
  const std::size_t chunk = 1 + static_cast<unsigned char>(input[0]) % 16;
  const std::string stream(input.substr(1));
  CheckChunks<kube::LineSplitter>(stream, chunk);
  CheckChunks<kube::ListSplitter>(stream, chunk);
  CheckChunks<kube::ListSplitter>(R"({"items":[)" + stream, chunk);
}

}  // namespace ballast::test
