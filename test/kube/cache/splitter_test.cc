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

using testing::AllOf;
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
  Splitter splitter([&](JsonView object, const Error* unreadable) -> Result<Ok> {
    pieces.objects.push_back(unreadable == nullptr ? object.Dump()
                                                   : unreadable->message + ": " + object.Dump());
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

TEST(SplitterTest, TakesAnObjectAtTheLimitAndOutlinesALargerOne) {
  const std::string largest = R"({"a":")" + std::string(kMaxObjectBytes - 8, 'x') + "\"}";
  EXPECT_EQ(Split<ListSplitter>(R"({"items":[)" + largest, kMebibyte).objects.at(0).size(),
            kMaxObjectBytes);

  const std::string larger =
      R"({"metadata":{"annotations":)" + largest + R"(,"name":"a\"}"},"b":[1]})";
  const std::string outline = R"({"metadata":{"annotations":null,"name":"a\"}"},"b":[1]})";
  const std::string why = "it is over the limit of 32 MiB: ";
  EXPECT_THAT(Split<ListSplitter>(R"({"items":[)" + larger + ",{}", kMebibyte).objects,
              ElementsAre(why + outline, "{}"));
  EXPECT_THAT(
      Split<LineSplitter>(R"({"object":)" + larger + "}\n{}\n", 2 * kMaxObjectBytes).objects,
      ElementsAre(why + R"({"object":)" + outline + '}', "{}"));
}

TEST(SplitterTest, OutlinesAnObjectWithAPartThatCannotBeParsed) {
  const std::string item =
      R"({"metadata":{"name":"a","fields":[1e999],"text":")" + std::string(2000, 'x') + "\"}}";
  EXPECT_THAT(
      Split<ListSplitter>(R"({"items":[)" + item, 7).objects,
      ElementsAre(AllOf(HasSubstr("malformed JSON"),
                        HasSubstr(R"({"metadata":{"name":"a","fields":null,"text":""}})"))));
}

TEST(SplitterTest, ReadsTheShallowPartOfADeepObject) {
  const auto nested = [](int depth, const char* core) {
    return R"({"a":)" + std::string(depth, '[') + core + std::string(depth, ']') + R"(,"b":"[["})";
  };
  const std::string deep = nested(10'000, "1000000000000000000000000");
  const std::string kept = nested(kKeptNesting - 1, "null");
  EXPECT_THAT(Split<ListSplitter>(R"({"items":[)" + deep, 100).objects, ElementsAre(kept));
  EXPECT_THAT(Split<LineSplitter>(deep + '\n', 100).objects, ElementsAre(kept));
}

TEST(ListReaderTest, AcceptsOnlyAWholeList) {
  const auto is_whole = [](std::string_view text) {
    ListReader reader([](JsonView /*item*/, const Error* /*unreadable*/) {});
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
