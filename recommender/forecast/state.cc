#include "recommender/forecast/state.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "api/autoscaler.h"
#include "recommender/stable_hash.h"

// The layout, little-endian: the version, subject, newest minute and start-up seconds; the model;
// for each hour of the log, its peak as a float and a byte for each minute; a checksum.
namespace ballast::recommender {
namespace {

using namespace std::chrono_literals;

constexpr std::uint8_t kStateVersion = 1;
constexpr int kUnknownLevel = 255;
constexpr double kTopLevel = 254;
constexpr std::size_t kChecksumSize = sizeof(std::uint64_t);

template <std::unsigned_integral T>
void Put(std::string& bytes, T value) {
  for (std::size_t i = 0; i < sizeof(T); ++i) bytes += static_cast<char>(value >> (8 * i));
}

// Reads zeros past the end. The length is checked before any value is used.
template <std::unsigned_integral T>
T Take(std::string_view& bytes) {
  std::uint64_t value = 0;
  for (std::size_t i = 0; i < sizeof(T) && !bytes.empty(); ++i, bytes.remove_prefix(1)) {
    value |= std::uint64_t{static_cast<std::uint8_t>(bytes.front())} << (8 * i);
  }
  return static_cast<T>(value);
}

// Visits the model's numbers in their stored order, for both encoding and decoding.
void ForEachNumber(auto& model, const auto& visit) {
  for (auto* number : {&model.training_samples, &model.error, &model.cost, &model.reactive_cost,
                       &model.shortfall, &model.baseline_shortfall, &model.write_debt}) {
    visit(*number);
  }
  for (auto& number : model.outcome_products) visit(number);
  for (auto& row : model.feature_products) {
    for (auto& number : row) visit(number);
  }
}

// False for NaN too.
bool IsValidNumber(double number) { return number >= 0 && number < 1e30; }

void PutLog(std::string& bytes, const DemandLog& log) {
  for (Minute hour = log.newest() - DemandLog::kSpan + 1min; hour <= log.newest(); hour += 1h) {
    const double peak = log.Peak(hour, hour + 59min).value_or(0);
    Put(bytes, std::bit_cast<std::uint32_t>(static_cast<float>(peak)));
    for (Minute minute = hour; minute < hour + 1h; ++minute) {
      const std::optional<double> demand = log.At(minute);
      const double share = demand && peak > 0 ? *demand / peak : 0;
      Put(bytes,
          static_cast<std::uint8_t>(demand ? std::lround(share * kTopLevel) : kUnknownLevel));
    }
  }
}

bool TakeLog(std::string_view& bytes, Minute newest, DemandLog& log) {
  for (Minute hour = newest - DemandLog::kSpan + 1min; hour <= newest; hour += 1h) {
    const double peak = std::bit_cast<float>(Take<std::uint32_t>(bytes));
    if (!IsValidNumber(peak)) return false;
    for (Minute minute = hour; minute < hour + 1h; ++minute) {
      const int level = Take<std::uint8_t>(bytes);
      if (level != kUnknownLevel) log.Record(minute, peak * level / kTopLevel);
    }
  }
  return true;
}

}  // namespace

std::string EncodeForecastState(const ForecastState& state) {
  std::string bytes;
  Put(bytes, kStateVersion);
  Put(bytes, state.subject);
  Put(bytes, static_cast<std::uint32_t>(state.log.newest().time_since_epoch().count()));
  Put(bytes, static_cast<std::uint16_t>(state.startup.count()));
  Put(bytes, static_cast<std::uint8_t>(state.model.beats_baseline));
  ForEachNumber(state.model,
                [&](double number) { Put(bytes, std::bit_cast<std::uint64_t>(number)); });
  PutLog(bytes, state.log);
  Put(bytes, StableHash(bytes));
  return bytes;
}

Result<ForecastState> DecodeForecastState(std::string_view bytes) {
  const Error damaged{"the saved forecast is damaged"};
  if (bytes.size() <= kChecksumSize) return damaged;
  std::string_view checksum = bytes.substr(bytes.size() - kChecksumSize);
  const bool intact =
      Take<std::uint64_t>(checksum) == StableHash(bytes.substr(0, bytes.size() - kChecksumSize));
  if (const int version = Take<std::uint8_t>(bytes); version != kStateVersion) {
    return Error{"the saved forecast has version " + std::to_string(version) +
                 ", and this release reads version " + std::to_string(kStateVersion)};
  }
  if (!intact) return damaged;
  ForecastState state{.subject = Take<std::uint64_t>(bytes)};
  const Minute newest{std::chrono::minutes{Take<std::uint32_t>(bytes)}};
  state.startup = std::chrono::seconds{Take<std::uint16_t>(bytes)};
  state.model.beats_baseline = Take<std::uint8_t>(bytes) != 0;
  bool plausible = state.startup <= Forecast::kMaxLead;
  ForEachNumber(state.model, [&](double& number) {
    number = std::bit_cast<double>(Take<std::uint64_t>(bytes));
    plausible = plausible && IsValidNumber(number);
  });
  if (!plausible || state.model.error > 1 || !TakeLog(bytes, newest, state.log) ||
      bytes.size() != kChecksumSize) {
    return damaged;
  }
  return state;
}

}  // namespace ballast::recommender
