#include "api/quantity.h"

#include <array>
#include <charconv>
#include <optional>

namespace ballast {
namespace {

constexpr int kNanoDigits = 9;
constexpr int kMaxDigits = 36;

constexpr auto kPowersOfTen = [] {
  std::array<Int128, kMaxDigits + 1> powers{1};
  for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

constexpr Int128 kNanosPerUnit = kPowersOfTen[kNanoDigits];
constexpr Int128 kNanosPerMilli = kPowersOfTen[6];
constexpr Int128 kMaxNanos = kPowersOfTen[kMaxDigits];
constexpr Int128 kMaxBinaryNanos = std::numeric_limits<std::int64_t>::max() * kNanosPerUnit;

// One letter for each power of 1000 from 10^-9, and for each power of 1024 from the first.
constexpr std::string_view kDecimalLetters = "num kMGTPE";
constexpr std::string_view kBinaryLetters = "KMGTPE";

struct Suffix {
  Quantity::Format format = Quantity::Format::kDecimal;
  std::int64_t power_of_ten = 0;
  std::size_t power_of_1024 = 0;
};

std::optional<Suffix> ParseSuffix(std::string_view text) {
  if (text.empty()) return Suffix{};
  if (const auto at = kDecimalLetters.find(text[0]); text.size() == 1 && text[0] != ' ') {
    if (at == std::string_view::npos) return std::nullopt;
    return Suffix{.power_of_ten = static_cast<std::int64_t>(at) * 3 - kNanoDigits};
  }
  if (const auto at = kBinaryLetters.find(text[0]); text.substr(1) == "i") {
    if (at == std::string_view::npos) return std::nullopt;
    return Suffix{.format = Quantity::Format::kBinary, .power_of_1024 = at + 1};
  }
  if (text[0] != 'e' && text[0] != 'E') return std::nullopt;
  text.remove_prefix(text[1] == '+' && !text.substr(2).starts_with('-') ? 2 : 1);
  std::int32_t exponent = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), exponent);
  if (error != std::errc{} || end != text.end()) return std::nullopt;
  return Suffix{.format = Quantity::Format::kExponent, .power_of_ten = exponent};
}

// digits * 10^exponent.
struct Decimal {
  Int128 digits = 0;
  std::int64_t exponent = 0;
};

// Makes room for more digits by dropping the last ones, rounding up.
void Shorten(Decimal& number) {
  for (; number.digits >= kPowersOfTen[kMaxDigits - 4]; ++number.exponent) {
    number.digits = (number.digits + 9) / 10;
  }
}

// Consumes digits with at most one point from the front of `text`.
Decimal TakeDecimal(std::string_view& text) {
  Decimal number;
  bool in_fraction = false;
  bool dropped_nonzero = false;
  for (; !text.empty(); text.remove_prefix(1)) {
    if (text[0] == '.' && !in_fraction) {
      in_fraction = true;
      continue;
    }
    if (text[0] < '0' || text[0] > '9') break;
    if (in_fraction) --number.exponent;
    if (number.digits < kPowersOfTen[kMaxDigits - 1]) {
      number.digits = number.digits * 10 + (text[0] - '0');
    } else {
      ++number.exponent;
      dropped_nonzero |= text[0] != '0';
    }
  }
  if (dropped_nonzero) ++number.digits;
  return number;
}

Int128 DivideAwayFromZero(Int128 value, Int128 divisor) {
  return (value + (value < 0 ? 1 - divisor : divisor - 1)) / divisor;
}

Int128 ToNanos(Decimal number) {
  const std::int64_t shift = number.exponent + kNanoDigits;
  if (number.digits == 0) return 0;
  if (shift < -kMaxDigits) return 1;
  if (shift < 0) return DivideAwayFromZero(number.digits, kPowersOfTen[-shift]);
  if (shift > kMaxDigits || number.digits > kPowersOfTen[kMaxDigits - shift]) return kMaxNanos;
  return number.digits * kPowersOfTen[shift];
}

// With the largest power of 1000, up to the E suffix, that keeps it exact.
Decimal Canonical(Int128 nanos) {
  Decimal number{nanos, -kNanoDigits};
  for (; number.digits % 1000 == 0 && number.exponent < 18; number.exponent += 3) {
    number.digits /= 1000;
  }
  return number;
}

std::string DigitsOf(Int128 value) {
  if (value < 0) return '-' + DigitsOf(-value);
  return (value >= 10 ? DigitsOf(value / 10) : "") + static_cast<char>('0' + value % 10);
}

}  // namespace

Result<Quantity> Quantity::Parse(std::string_view text) {
  std::string_view rest = text.substr(0, text.find_last_not_of(' ') + 1);
  rest.remove_prefix(std::min(rest.find_first_not_of(' '), rest.size()));
  const bool blank = rest.empty();
  const bool negative = rest.starts_with('-');
  if (negative || rest.starts_with('+')) rest.remove_prefix(1);
  Decimal number = TakeDecimal(rest);
  const std::optional<Suffix> suffix = ParseSuffix(rest);
  if (blank || !suffix) {
    constexpr std::size_t kMaxQuoted = 64;
    return Error{'"' + std::string(text.substr(0, kMaxQuoted)) +
                 "\" is not a quantity such as 250m or 1.5Gi"};
  }
  number.exponent += suffix->power_of_ten;
  for (std::size_t i = 0; i < suffix->power_of_1024; ++i) {
    Shorten(number);
    number.digits *= 1024;
  }
  Int128 nanos = ToNanos(number);
  if (suffix->format == Format::kBinary) nanos = std::min(nanos, kMaxBinaryNanos);
  return Quantity(negative ? -nanos : nanos, suffix->format);
}

Quantity Quantity::FromMilli(Milli amount, Format format) {
  return {amount * kNanosPerMilli, format};
}

Milli Quantity::ToMilli() const {
  return Saturate<Milli>(DivideAwayFromZero(nanos_, kNanosPerMilli));
}

double Quantity::ToDouble() const {
  const Decimal number = Canonical(nanos_);
  const auto power = static_cast<double>(kPowersOfTen[std::abs(number.exponent)]);
  return static_cast<double>(number.digits) * (number.exponent < 0 ? 1 / power : power);
}

std::string Quantity::ToString() const {
  if (nanos_ == 0) return "0";
  Int128 units = nanos_ / kNanosPerUnit;
  if (format_ == Format::kBinary && nanos_ % kNanosPerUnit == 0 &&
      (units >= 1024 || units <= -1024)) {
    std::size_t power = 0;
    for (; units % 1024 == 0 && power < kBinaryLetters.size(); ++power) units /= 1024;
    return power == 0 ? DigitsOf(units) : DigitsOf(units) + kBinaryLetters[power - 1] + 'i';
  }
  const Decimal number = Canonical(nanos_);
  std::string text = DigitsOf(number.digits);
  if (number.exponent == 0) return text;
  if (format_ == Format::kExponent) return text + 'e' + std::to_string(number.exponent);
  return text + kDecimalLetters[(number.exponent + kNanoDigits) / 3];
}

}  // namespace ballast
