#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "api/result.h"
#include "api/time.h"

namespace ballast::replay {

inline constexpr std::chrono::days kMaxTrace{732};

// One row of a file.
struct Row {
  Timestamp at;
  std::optional<double> load;  // Nothing where the file says that there is no data.
  std::size_t number = 0;      // Its place in the file, for messages.
};

// A period of constant load.
struct Interval {
  Timestamp start;
  Timestamp end;
  std::optional<double> load;  // Nothing in a gap.
};

// Never empty. Each interval starts where the one before it ends, and the first is not a gap.
using Trace = std::vector<Interval>;

// Rows may come in any order. Each lasts until the next, but where more than one row in a run is
// missing, it lasts for the usual step and a gap follows. `row_noun` is "line" or the like.
Result<Trace> MakeTrace(std::vector<Row> rows, std::string_view row_noun);

// Nothing unless it is in this century or the last three decades of the one before.
[[nodiscard]] std::optional<Timestamp> FromEpochSeconds(double seconds);

}  // namespace ballast::replay
