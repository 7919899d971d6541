#include "encoding/json_view.h"

#include <gtest/gtest.h>

#include <string>
#include <utility>

#include "test/support/parsed.h"

namespace ballast {
namespace {

// Names each accessor that does not read as empty.
std::string NonEmptyReadsOf(JsonView view) {
  std::string reads;
  if (view) reads += "present";
  if (view.IsText()) reads += " IsText";
  if (!view.Text().empty()) reads += " Text=" + view.String();
  if (view.IsTrue()) reads += " IsTrue";
  if (view.Int()) reads += " Int=" + std::to_string(*view.Int());
  if (view.Real()) reads += " Real";
  if (view.IsObject()) reads += " IsObject";
  if (view["a"]) reads += " [a]";
  if (!view.Items().empty()) reads += " Items";
  if (!view.Members().empty()) reads += " Members";
  return reads;
}

TEST(JsonViewTest, WhatIsAbsentNullOrOfAnotherTypeReadsAsEmpty) {
  const std::pair<std::string, const char*> cases[] = {
      {"null", ""},
      {"true", "present IsTrue"},
      {"false", "present"},
      {R"("")", "present IsText"},
      {R"("7")", "present IsText Text=7"},
      {R"("true")", "present IsText Text=true"},
      {"7", "present Int=7 Real"},
      {"1.5", "present Real"},
      {"5000000000", "present Int=2147483647 Real"},
      {"-5000000000", "present Int=-2147483648 Real"},
      {"100000000000000000000000", "present Real"},
      {"[]", "present"},
      {"[null]", "present Items"},
      {"{}", "present IsObject"},
      {R"({"a": null})", "present IsObject Members"},
      {R"({"a": 0})", "present IsObject [a] Members"},
  };
  for (const auto& [value, reads] : cases) {
    const JsonDocument document = Parsed(R"({"v":)" + value + "}");
    EXPECT_EQ(NonEmptyReadsOf(document.root()["v"]), reads) << value;
    EXPECT_EQ(NonEmptyReadsOf(document.root()["v"]["absent"]["deeper"]), "") << value;
  }
  EXPECT_EQ(JsonView().Dump(), "");
}

TEST(JsonViewTest, RangesKeepTheOrderAndStepOverNestedValues) {
  const JsonDocument document =
      Parsed(R"({"z": [1, null, [2, 3], {"k": []}, "s"], "n": null, "a": {"b": 4}})");
  std::string seen;
  for (const JsonView item : document.root()["z"].Items()) seen += item.Dump() + ';';
  EXPECT_EQ(seen, R"(1;;[2,3];{"k":[]};"s";)");
  seen.clear();
  for (const auto& [key, value] : document.root().Members()) seen.append(key) += value ? '+' : '-';
  EXPECT_EQ(seen, "z+n-a+");
}

TEST(JsonViewTest, AViewSurvivesAMoveOfItsDocumentAndOtherParses) {
  JsonDocument first = Parsed(R"({"name": "first"})");
  const JsonView name = first.root()["name"];
  const JsonDocument moved = std::move(first);
  EXPECT_EQ(Parsed(R"({"name": "other"})").root()["name"].Text(), "other");
  EXPECT_EQ(name.Text(), "first");
}

TEST(JsonViewTest, ADocumentIsOneWholeObject) {
  for (const char* text : {"", "null", "[]", "7", R"({"a":)", "{} {}", "<html>"}) {
    const Result<JsonDocument> document = JsonDocument::Parse(text);
    ASSERT_FALSE(document) << text;
    EXPECT_TRUE(document.error().message.starts_with("malformed JSON: ")) << text;
  }
}

}  // namespace
}  // namespace ballast
