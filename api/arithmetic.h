#pragma once

#include <algorithm>
#include <charconv>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>

namespace ballast {

// Wide enough that no sum or product of the 64-bit amounts that we handle can wrap.
__extension__ using Int128 = __int128;

// Thousandths of a unit: millicores, or thousandths of a byte.
using Milli = std::int64_t;

// Nothing unless the whole text is one number that fits.
template <typename Number>
[[nodiscard]] std::optional<Number> ParseNumber(std::string_view text) {
  Number value{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc{} && end == text.end() ? std::optional(value) : std::nullopt;
}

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
