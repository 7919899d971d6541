#include <benchmark/benchmark.h>
#include <malloc.h>

#include <nlohmann/json.hpp>
#include <random>

#include "server/extender.h"
#include "test/rebalancer/world.h"

namespace ballast::rebalancer {
namespace {

constexpr int kNodes = 5000;
constexpr int kPodsPerNode = 30;
constexpr int kWorkloads = 5000;

// A tenth of the nodes are hot. A third of the workloads repel themselves by host, and another
// third spread over zones.
void Populate(World& world) {
  std::mt19937 random(1);
  for (int index = 0; index < kWorkloads; ++index) {
    const std::string name = "w" + std::to_string(index);
    World::Workload& workload = world.Define(name, {index % 2 == 0 ? 280.0 : 60.0, 50});
    workload.ns = "team" + std::to_string(index % 50);
    if (index % 3 == 0)
      workload.scheduling->anti_affinity = {{.selector = App(name), .topology_key = "host"}};
    if (index % 3 == 1)
      workload.scheduling->spread = {{.selector = App(name), .topology_key = "zone"}};
  }
  for (int node = 0; node < kNodes; ++node) {
    const std::string name =
        world.AddNode("n" + std::to_string(node), {}, "z" + std::to_string(node % 3)).name;
    const int large = node % 10 == 0 ? kPodsPerNode : node % 10;
    for (int pod = 0; pod < kPodsPerNode; ++pod) {
      world.AddPod("w" + std::to_string(random() % (kWorkloads / 2) * 2 + (pod < large ? 0 : 1)),
                   name);
    }
  }
  world.Observe();
}

double HeapMebibytes() {
  const auto heap = mallinfo2();
  return static_cast<double>(heap.uordblks + heap.hblkhd) / (1 << 20);
}

// With `stuck`, no node has room for any request, so every pod of every hot node is tried in vain.
void PlanLargeCluster(benchmark::State& state, bool stuck) {
  World world;
  Populate(world);
  for (Node& node : world.nodes) node.allocatable.amounts[2].second = stuck ? 30'000 : 110'000;
  const scheduling::Snapshot& snapshot = world.View();
  const Context context = world.MakeContext();
  for ([[maybe_unused]] auto iteration : state) {
    const double before = HeapMebibytes();
    auto cluster = std::make_unique<NodeIndex>(snapshot);
    const Plan plan = MakePlan(std::move(*cluster), world.move_log, {}, context);
    state.counters["heap_MiB"] = HeapMebibytes() - before;
    state.counters["moves"] = static_cast<double>(plan.moves.size());
    state.counters["later"] = static_cast<double>(plan.later.size());
  }
}
BENCHMARK_CAPTURE(PlanLargeCluster, movable, false)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(PlanLargeCluster, stuck, true)->Unit(benchmark::kMillisecond);

// From the request's JSON to the response's.
void ExtendOver500Nodes(benchmark::State& state, const char* path) {
  World world;
  Populate(world);
  const NodeLoadSnapshot loads(NodeIndex(world.View()), world.move_log, world.MakeContext());
  nlohmann::json call = nlohmann::json::parse(
      R"({"Pod": {"spec": {"containers": [{"resources": {"requests": {"cpu": "100m"}}}]}}})");
  for (std::size_t node = 0; node < 500; ++node)
    call["NodeNames"].push_back(world.nodes[node].name);
  const std::string body = call.dump();
  for ([[maybe_unused]] auto iteration : state) {
    if (server::ServeExtender(&loads, {"POST", path, body}).status != 200)
      state.SkipWithError("the call was refused");
  }
}
BENCHMARK_CAPTURE(ExtendOver500Nodes, filter, "/filter")->Unit(benchmark::kMicrosecond);
BENCHMARK_CAPTURE(ExtendOver500Nodes, prioritize, "/prioritize")->Unit(benchmark::kMicrosecond);

}  // namespace
}  // namespace ballast::rebalancer
