#pragma once

#include <span>

#include "api/autoscaler.h"
#include "api/status.h"
#include "recommender/forecaster.h"
#include "recommender/history.h"

// What a restart must know lives on the autoscaler object, and errs toward holding.
namespace ballast::controller {

[[nodiscard]] recommender::History LoadHistory(const AutoscalerSpec& spec,
                                               const AutoscalerStatus& status, const Now& now);

[[nodiscard]] std::vector<StoredScaleEvent> StoreEvents(
    std::span<const recommender::ScaleEvent> events, const Now& now);

// To and from the text of `status.forecast.model`.
[[nodiscard]] std::string StoreForecastState(const recommender::ForecastState& state);
Result<recommender::ForecastState> LoadForecastState(const std::string& text);

}  // namespace ballast::controller
