#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include "replay/trace_text.h"
#include "test/replay/support/comparison.h"
#include "test/replay/support/shapes.h"

namespace ballast::replay {
namespace {

// From the file's text to the outcome. The arguments are the days, and whether to forecast.
void ReadAndReplay(benchmark::State& state) {
  const auto days = static_cast<int>(state.range(0));
  const Result<Trace> shape = MakeShape("shop", days);
  std::string text;
  for (const Interval& each : *shape) {
    text += fmt::format("{},{}\n", FormatTimestamp(each.start), *each.load);
  }
  Setup setup = PlainSetup(kShapePodCapacity * 0.85);
  if (state.range(1) != 0) setup.spec.forecast.emplace();
  for ([[maybe_unused]] auto each : state) {
    state.counters["pods"] = Simulate(*ParseTrace(text), setup)->pod_hours / (days * 24);
  }
}
BENCHMARK(ReadAndReplay)
    ->ArgNames({"days", "forecast"})
    ->ArgsProduct({{14, 140}, {0, 1}})
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace ballast::replay
