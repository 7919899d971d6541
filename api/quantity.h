#pragma once

#include <string>
#include <string_view>

#include "api/arithmetic.h"
#include "api/result.h"

namespace ballast {

// A Kubernetes quantity such as "250m" or "1.5Gi", exact to a billionth. Magnitudes saturate.
class Quantity {
 public:
  enum class Format { kDecimal, kBinary, kExponent };

  static Result<Quantity> Parse(std::string_view text);
  [[nodiscard]] static Quantity FromMilli(Milli amount, Format format = Format::kDecimal);

  // Rounds away from zero.
  [[nodiscard]] Milli ToMilli() const;

  // The canonical digits times a power of ten, which is how the stock controller reads a tolerance:
  // "350m" is 350 * 0.001, not the double nearest to 0.35.
  [[nodiscard]] double ToDouble() const;

  // The canonical text.
  [[nodiscard]] std::string ToString() const;

 private:
  Quantity(Int128 nanos, Format format) : nanos_(nanos), format_(format) {}

  Int128 nanos_;
  Format format_;
};

}  // namespace ballast
