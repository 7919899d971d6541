#include "api/quantity.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

namespace ballast {
namespace {

TEST(QuantityTest, ReadsAndPrintsCanonically) {
  constexpr Milli kMax = std::numeric_limits<Milli>::max();
  const struct {
    const char* text;
    Milli milli;
    const char* canonical;
  } cases[] = {
      {"250m", 250, "250m"},
      {" 2.5 ", 2500, "2500m"},
      {"0.25Gi", 268435456000, "256Mi"},
      {"7000", 7000000, "7k"},
      {"+.25k", 250000, "250"},
      {"4.", 4000, "4"},
      {"k", 0, "0"},
      {"0Mi", 0, "0"},
      {"2.5Mi", 2621440000, "2560Ki"},
      {"3072Ki", 3145728000, "3Mi"},
      {"0.75Ki", 768000, "768"},
      {"1.3Ki", 1331200, "1331200m"},
      {"2097152", 2097152000, "2097152"},
      {"45e-4", 5, "4500e-6"},
      {"3e8", 300000000000, "300e6"},
      {"3E+2", 300000, "300"},
      {"2000001n", 3, "2000001n"},
      {"-2000001n", -3, "-2000001n"},
      {"1e-400", 1, "1e-9"},
      {"0e400", 0, "0"},
      {"20E", kMax, "20E"},
      {"99999999999999999999999999999999999999999999999Ei", kMax, "9223372036854775807"},
      {"1.00000000000000000000000000000000000000000000001", 1001, "1000000001n"},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.text);
    const Result<Quantity> quantity = Quantity::Parse(c.text);
    ASSERT_TRUE(quantity);
    EXPECT_EQ(quantity->ToMilli(), c.milli);
    EXPECT_EQ(quantity->ToString(), c.canonical);
  }
}

TEST(QuantityTest, RefusesOtherTextByName) {
  for (const char* text : {"", " ", "2K", "2mi", "2e", "2e+", "2e+-1", "2 m", "1.2.3", "NaN", "--1",
                           "2Gi5", "0x2", "2e0.5"}) {
    const Result<Quantity> quantity = Quantity::Parse(text);
    ASSERT_FALSE(quantity) << text;
    EXPECT_NE(quantity.error().message.find(text), std::string::npos);
  }
}

TEST(QuantityTest, ToleranceRoundsAsStockHoweverItIsWritten) {
  EXPECT_EQ(Quantity::Parse("350m")->ToDouble(), 350 * 0.001);
  EXPECT_EQ(Quantity::Parse("0.35")->ToDouble(), 350 * 0.001);
  EXPECT_EQ(Quantity::Parse("0")->ToDouble(), 0);
}

RC_GTEST_PROP(QuantityTest, PrintedTextReadsBack, (Milli amount, bool binary)) {
  const auto format = binary ? Quantity::Format::kBinary : Quantity::Format::kDecimal;
  RC_ASSERT(Quantity::Parse(Quantity::FromMilli(amount, format).ToString())->ToMilli() == amount);
}

}  // namespace
}  // namespace ballast
