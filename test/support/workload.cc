#include "test/support/workload.h"

#include <fmt/format.h>

namespace ballast::test {

Workload::Workload(ApiClient& api, MetricsApi& metrics, const Json& target)
    : api_(api),
      metrics_(metrics),
      target_(api.Create(target)),
      ns_(At(target, "/metadata/namespace")),
      name_(At(target, "/metadata/name")) {}

void Workload::AddPods(int count, const Json& patch) {
  for (int i = 0; i < count; ++i) {
    pods_.push_back(fmt::format("{}-{}", name_, pods_.size()));
    api_.Create(With(Pod(ns_, pods_.back(), name_), patch));
  }
}

void Workload::SetUsage(const ContainerUsage& usage) {
  metrics_.Amend([&](Scrape& scrape) {
    for (const std::string& pod : pods_) scrape.SetPod(ns_, pod, AppLabels(name_), usage);
  });
}

void Workload::SetPodsMetric(const std::string& metric, const std::string& value) {
  std::vector<Series> series;
  series.reserve(pods_.size());
  for (const std::string& pod : pods_) series.push_back({value, pod, AppLabels(name_)});
  metrics_.SetCustom(ns_, "pods", metric, std::move(series));
}

void Workload::Autoscale(const std::string& kind, const Json& spec) {
  autoscaler_path_ = PathOf(api_.Create(With(Autoscaler(kind, target_), {{"spec", spec}})));
}

int Workload::Replicas() const { return At(api_.Get(PathOf(target_)), "/spec/replicas"); }

void Workload::SetReplicas(int replicas) {
  api_.Patch(PathOf(target_), {{"spec", {{"replicas", replicas}}}});
}

Json Workload::Status() const { return At(api_.Get(autoscaler_path_), "/status"); }

std::string Workload::Condition(const std::string& type) const {
  return ConditionOf(api_.Get(autoscaler_path_), type);
}

std::string Workload::ConditionMessage(const std::string& type) const {
  for (const Json& condition : At(Status(), "/conditions")) {
    if (condition.at("type") == type) return condition.value("message", "");
  }
  return "";
}

std::string Workload::Events() const {
  const std::string uid = At(api_.Get(autoscaler_path_), "/metadata/uid");
  std::string lines;
  for (const Json& event : api_.List(fmt::format(
           "/api/v1/namespaces/{}/events?fieldSelector=involvedObject.uid={}", ns_, uid))) {
    lines += fmt::format("{} {} {}\n", event.value("type", ""), event.value("reason", ""),
                         event.value("message", ""));
  }
  return lines;
}

Json OnMetric(const Json& metric) { return {{"metrics", Json::array({metric})}}; }

Json WithBehavior(const std::string& direction, const Json& rules) {
  return {{"behavior", {{direction, rules}}}};
}

}  // namespace ballast::test
