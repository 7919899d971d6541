#pragma once

#include "replay/csv_cells.h"

namespace ballast::replay {

inline constexpr std::size_t kMaxTraceFileBytes = std::size_t{128} << 20;

// Reads UTF-8 text: CSV, or the JSON reply to a Prometheus range query.
Result<Trace> ParseTrace(std::string_view text, const CsvOptions& options = {});

}  // namespace ballast::replay
