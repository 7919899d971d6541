#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>

namespace ballast {

// Wide enough that no sum or product of the 64-bit amounts that we handle can wrap.
__extension__ using Int128 = __int128;

// Thousandths of a unit: millicores, or thousandths of a byte.
using Milli = std::int64_t;

// Cores or bytes, as other programs expect them.
[[nodiscard]] inline double InUnits(Milli amount) { return static_cast<double>(amount) / 1000; }

template <std::signed_integral T>
[[nodiscard]] constexpr T Saturate(Int128 value) {
  return static_cast<T>(
      std::clamp<Int128>(value, std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
}

// Drops the fraction. NaN gives 0.
template <std::signed_integral T>
[[nodiscard]] T SaturateReal(double value) {
  if (std::isnan(value)) return 0;
  return Saturate<T>(static_cast<Int128>(std::clamp(value, -1e30, 1e30)));
}

}  // namespace ballast
