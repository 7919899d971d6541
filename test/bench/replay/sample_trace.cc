// Prints a made-up load trace as CSV, for trying `ballast replay`.
#include <fmt/core.h>

#include <cstdlib>

#include "test/replay/support/shapes.h"

int main(int count, char** words) {
  namespace replay = ballast::replay;
  const long days = count == 3 ? std::strtol(words[2], nullptr, 10) : 0;
  if (days < 1 || days > replay::kMaxTrace.count()) {
    fmt::print(stderr, "usage: sample_trace SHAPE DAYS, such as: sample_trace shop 10\n");
    return 2;
  }
  const auto trace = replay::MakeShape(words[1], static_cast<int>(days));
  if (!trace) {
    fmt::print(stderr, "{}\n", trace.error().message);
    return 2;
  }
  fmt::print("time,requests\n");
  for (const replay::Interval& each : *trace) {
    fmt::print("{},{}\n", ballast::FormatTimestamp(each.start), *each.load);
  }
  return 0;
}
