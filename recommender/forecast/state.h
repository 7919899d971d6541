#pragma once

#include <string>
#include <string_view>

#include "api/result.h"
#include "recommender/forecast/forecaster.h"

namespace ballast::recommender {

// Bytes, not text. Their number is fixed, and in base64 they take under 16 KiB. Each minute's
// demand is kept to 0.2% of the highest in its hour.
[[nodiscard]] std::string EncodeForecastState(const ForecastState& state);

// Refuses another version's bytes and damaged ones, and says which.
Result<ForecastState> DecodeForecastState(std::string_view bytes);

}  // namespace ballast::recommender
