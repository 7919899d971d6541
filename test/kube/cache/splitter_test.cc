#include "kube/cache/splitter.h"

#include <gmock/gmock.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "api/limits.h"
#include "kube/cache/list_reader.h"

namespace ballast::kube {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

struct Pieces {
  std::vector<std::string> objects;
  std::string envelope;
  std::string error;
};

template <typename Splitter>
Pieces Split(std::string_view stream, std::size_t chunk) {
  Pieces pieces;
  Splitter splitter([&](std::string_view object) -> Result<Ok> {
    pieces.objects.emplace_back(object);
    return Ok{};
  });
  for (std::size_t at = 0; at < stream.size() && pieces.error.empty(); at += chunk) {
    if (const auto fed = splitter.Feed(stream.substr(at, chunk)); !fed)
      pieces.error = fed.error().message;
  }
  if constexpr (std::is_same_v<Splitter, ListSplitter>) pieces.envelope = splitter.envelope();
  return pieces;
}

TEST(SplitterTest, CutsLinesWhereverChunksEndAndDropsAnUnfinishedOne) {
  const std::string stream = "{\"a\":1}\n\n{\"b\":\"\\n\"}\n{\"c\":";
  for (std::size_t chunk = 1; chunk <= stream.size(); ++chunk) {
    EXPECT_THAT(Split<LineSplitter>(stream, chunk).objects,
                ElementsAre(R"({"a":1})", R"({"b":"\n"})"))
        << chunk;
  }
}

TEST(SplitterTest, CutsOnlyTheTopLevelItemsWhereverChunksEnd) {
  const std::string first = R"({"text":"}]\"{[","slash":"\\"})";
  const std::string second = R"({"items":[{"a":[]}]})";
  const std::string before = R"({"metadata":{"items":[{}]},"not\"items":[{}],"items" : [)";
  const std::string after = R"(],"kind":"List"})";
  const std::string stream = before + first + ",\r\n " + second + after;
  for (std::size_t chunk = 1; chunk <= stream.size(); ++chunk) {
    const Pieces pieces = Split<ListSplitter>(stream, chunk);
    EXPECT_THAT(pieces.objects, ElementsAre(first, second)) << chunk;
    EXPECT_EQ(pieces.envelope, before + after) << chunk;
  }
}

TEST(SplitterTest, TakesAnObjectAtTheLimitAndRefusesOneByteMore) {
  const std::string largest = R"({"a":")" + std::string(kMaxObjectBytes - 8, 'x') + "\"}";
  const std::string larger = "{ " + largest.substr(1);
  for (const std::size_t chunk : {kMebibyte, 2 * kMaxObjectBytes}) {
    EXPECT_EQ(Split<LineSplitter>(largest + '\n', chunk).objects.size(), 1);
    EXPECT_THAT(Split<LineSplitter>(larger + '\n', chunk).error, HasSubstr("8 MiB"));
    EXPECT_EQ(Split<ListSplitter>(R"({"items":[)" + largest, chunk).objects.size(), 1);
    EXPECT_THAT(Split<ListSplitter>(R"({"items":[)" + larger, chunk).error, HasSubstr("8 MiB"));
  }
}

TEST(SplitterTest, RefusesDeepNestingInAndAroundTheItems) {
  const std::string deep(kMaxNesting, '[');
  for (const char* beginning : {R"({"a":)", R"({"items":[{"a":)"}) {
    EXPECT_THAT(Split<ListSplitter>(beginning + deep, 100).error, HasSubstr("nesting"));
  }
}

TEST(ListReaderTest, AcceptsOnlyAWholeList) {
  const auto is_whole = [](std::string_view text) {
    ListReader reader([](JsonView /*item*/) {});
    return reader.Feed(text) && reader.Finish();
  };
  const std::string_view list = R"({"items":[{"a":1},{"a":1e30}],"metadata":{}})";
  EXPECT_TRUE(is_whole(list));
  EXPECT_TRUE(is_whole(R"({"items":null})"));
  EXPECT_TRUE(is_whole(R"({"items":[{"a":1000000000000000000000000}]})"));
  for (std::size_t size = 0; size < list.size(); ++size)
    EXPECT_FALSE(is_whole(list.substr(0, size))) << size;
  for (const char* text : {R"({"kind":"Status"})", R"({"items":[1]})", R"({"items":[{"a"}]})",
                           R"({"items":{}})", R"({"items":"none"})", "<html></html>"}) {
    EXPECT_FALSE(is_whole(text)) << text;
  }
}

}  // namespace
}  // namespace ballast::kube
