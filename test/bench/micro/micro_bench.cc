// The work that grows with the size of a cluster: decoding, selecting pods, deciding and /metrics.
#include <benchmark/benchmark.h>
#include <fmt/core.h>
#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include "cluster/pod_index.h"
#include "kube/cache/list_reader.h"
#include "kube/codec/pod.h"
#include "metrics/resource/usage_table.h"
#include "server/gauge_writer.h"
#include "test/recommender/scenario.h"

namespace ballast {
namespace {

constexpr int kPodsPerWorkload = 5;

std::string MetadataOf(int pod) {
  return fmt::format(
      R"("name":"app-{0}-{1}","namespace":"shop",)"
      R"("labels":{{"app":"app-{0}","pod-template-hash":"5d59d67564","tier":"web"}})",
      pod / kPodsPerWorkload, pod);
}

// Padded with managed fields to the 3 KB that a small pod has on a real server.
std::string PodText(int pod) {
  std::string fields;
  for (int i = 0; i < 100; ++i) fields += fmt::format(R"("f:field{}":{{"f:name":{{}}}},)", i);
  return fmt::format(
      R"({{"metadata":{{{},"managedFields":[{{"fieldsV1":{{{}".":{{}}}}}}],"ownerReferences":[)"
      R"({{"apiVersion":"apps/v1","kind":"ReplicaSet","name":"app","uid":"1","controller":true}}]}},)"
      R"("spec":{{"containers":[{{"name":"app","resources":{{"requests":{{"cpu":"250m"}}}}}}]}},)"
      R"("status":{{"phase":"Running","startTime":"2026-01-01T00:00:00Z","conditions":[)"
      R"({{"type":"Ready","status":"True","lastTransitionTime":"2026-01-01T00:00:05Z"}}]}}}})",
      MetadataOf(pod), fields);
}

std::string PodMetricsText(int pod) {
  return fmt::format(
      R"({{"metadata":{{{}}},"timestamp":"2026-01-01T01:00:00Z","window":"15.02s",)"
      R"("containers":[{{"name":"app","usage":{{"cpu":"{}n","memory":"104857Ki"}}}}]}})",
      MetadataOf(pod), 100'000'000 + pod);
}

std::string ListOf(std::string (*item)(int), std::int64_t count) {
  std::string list = R"({"items":[)";
  for (int i = 0; i < count; ++i) list += item(i) + ',';
  list.back() = ']';
  return list + '}';
}

// In pieces, as from a socket.
void ReadList(std::string_view list, const std::function<void(JsonView)>& on_item) {
  constexpr std::size_t kChunk = 32768;
  kube::ListReader reader([&](JsonView item, const Error* /*unreadable*/) { on_item(item); });
  bool sound = true;
  for (std::size_t at = 0; sound && at < list.size(); at += kChunk)
    sound = static_cast<bool>(reader.Feed(list.substr(at, kChunk)));
  if (!sound || !reader.Finish()) throw std::logic_error("the list is malformed");
}

std::vector<Pod> DecodedPods(std::string_view list) {
  kube::PodDecoder decoder;
  std::vector<Pod> pods;
  ReadList(list, [&](JsonView item) { pods.push_back(decoder.Decode(item)); });
  return pods;
}

void DecodePods(benchmark::State& state) {
  const std::string list = ListOf(PodText, state.range(0));
  for ([[maybe_unused]] auto iteration : state) benchmark::DoNotOptimize(DecodedPods(list));
  state.SetBytesProcessed(state.iterations() * std::ssize(list));
}
BENCHMARK(DecodePods)->Arg(1000)->Arg(10'000)->Unit(benchmark::kMillisecond);

void DecodePodMetrics(benchmark::State& state) {
  const std::string list = ListOf(PodMetricsText, state.range(0));
  for ([[maybe_unused]] auto iteration : state) {
    metrics::UsageTable table;
    ReadList(list, [&](JsonView item) { table.Add(item); });
    benchmark::DoNotOptimize(table.Seal(nullptr, {}));
  }
  state.SetBytesProcessed(state.iterations() * std::ssize(list));
}
BENCHMARK(DecodePodMetrics)->Arg(1000)->Arg(10'000)->Unit(benchmark::kMillisecond);

// One workload's pods, out of a namespace of this many.
void SelectPods(benchmark::State& state) {
  const std::vector<Pod> pods = DecodedPods(ListOf(PodText, state.range(0)));
  cluster::PodIndex index;
  for (const Pod& pod : pods) index.Update("shop", nullptr, &pod);
  const Selector selector = *Selector::Parse("app=app-7,tier in (web,cache),!canary");
  std::size_t selected = 0;
  for ([[maybe_unused]] auto iteration : state) {
    index.Select("shop", selector, [&](const auto& group) { selected += group.pods.size(); });
  }
  state.counters["pods"] = {static_cast<double>(selected), benchmark::Counter::kAvgIterations};
}
BENCHMARK(SelectPods)->Arg(1000)->Arg(10'000);

// One decision on CPU utilization, over this many pods.
void Decide(benchmark::State& state) {
  const auto pods = static_cast<int>(state.range(0));
  recommender::Scenario scenario(recommender::Scenario::AllMetrics().front(), pods);
  scenario.Measure(pods);
  for ([[maybe_unused]] auto iteration : state) benchmark::DoNotOptimize(scenario.Reconcile());
}
BENCHMARK(Decide)->Arg(kPodsPerWorkload)->Arg(1000);

// One gauge for each autoscaler: with GaugeWriter, and by the cheapest way that prometheus-cpp has.
void WriteGauges(benchmark::State& state) {
  for ([[maybe_unused]] auto iteration : state) {
    std::string page;
    server::GaugeWriter gauges(page);
    gauges.Begin("replicas", "Help.");
    for (int i = 0; i < state.range(0); ++i)
      gauges.Add(i, {{"kind", "HorizontalPodAutoscaler"}, {"namespace", "shop"}, {"name", "web"}});
    benchmark::DoNotOptimize(page);
  }
}
BENCHMARK(WriteGauges)->Arg(20'000)->Unit(benchmark::kMillisecond);

void WriteGaugesWithLibrary(benchmark::State& state) {
  for ([[maybe_unused]] auto iteration : state) {
    std::vector<prometheus::MetricFamily> families = {
        {"replicas", "Help.", prometheus::MetricType::Gauge}};
    for (int i = 0; i < state.range(0); ++i) {
      prometheus::ClientMetric& series = families[0].metric.emplace_back();
      series.label = {{"kind", "HorizontalPodAutoscaler"}, {"namespace", "shop"}, {"name", "web"}};
      series.gauge.value = i;
    }
    benchmark::DoNotOptimize(prometheus::TextSerializer().Serialize(families));
  }
}
BENCHMARK(WriteGaugesWithLibrary)->Arg(20'000)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace ballast
