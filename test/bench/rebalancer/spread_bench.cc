#include <benchmark/benchmark.h>

#include "test/spread/scene.h"

namespace ballast::spread {
namespace {

void DivideOver1000Members(benchmark::State& state, Division division, int max_groups) {
  SpreadScene scene(division, 100'000);
  scene.spec.max_groups = max_groups;
  for (int member = 0; member < 1000; ++member) {
    const int group = member % 100;
    scene
        .Add("m" + std::to_string(member), "g" + std::to_string(group), 50 + 3 * group + member % 7)
        .score = member * 37 % 101;
    scene.spec.members.back().weight = 1 + member % 9;
  }
  for ([[maybe_unused]] auto iteration : state) {
    benchmark::DoNotOptimize(PlanSpread(scene.spec, "", scene.states, {}, {}, scene.now));
  }
}
BENCHMARK_CAPTURE(DivideOver1000Members, even, Division::kEven, 100)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(DivideOver1000Members, even_best_40, Division::kEven, 40)
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(DivideOver1000Members, fixed, Division::kStaticWeight, 100)
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(DivideOver1000Members, dynamic, Division::kDynamicWeight, 100)
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(DivideOver1000Members, aggregated, Division::kAggregated, 100)
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace ballast::spread
