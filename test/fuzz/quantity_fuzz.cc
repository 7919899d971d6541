#include "api/quantity.h"
#include "test/fuzz/fuzz.h"

void ballast::test::CheckInput(std::string_view input) {
  const Result<Quantity> quantity = Quantity::Parse(input);
  if (!quantity) return;
  Require((quantity->ToMilli() < 0) == (quantity->ToDouble() < 0), "the forms agree in sign");
  const Result<Quantity> again = Quantity::Parse(quantity->ToString());
  Require(again && again->ToMilli() == quantity->ToMilli(),
          "the canonical text has the same value");
}
