#include "test/fake/workloads.h"

#include <fmt/format.h>

namespace ballast::test {

FakeWorkloads::FakeWorkloads(ManualLoop& loop, FakeApiServer& server)
    : loop_(loop), server_(server) {
  server.serve_metrics = [this](std::string_view path) { return ServeMetrics(path); };
  timer_.FireAfter({});
}

nlohmann::json FakeWorkloads::Spec(const std::string& name, bool external) {
  const std::string metric =
      external ? R"({"type": "External", "external": {"metric": {"name": ")" + name + R"("},
                     "target": {"type": "AverageValue", "averageValue": "100"}}})"
               : R"({"type": "Resource", "resource": {"name": "cpu",
                     "target": {"type": "Utilization", "averageUtilization": 50}}})";
  return {{"scaleTargetRef", {{"apiVersion", "apps/v1"}, {"kind", "Deployment"}, {"name", name}}},
          {"maxReplicas", 100},
          {"metrics", {nlohmann::json::parse(metric)}}};
}

void FakeWorkloads::Deploy(const std::string& name, int replicas) {
  server_.Apply(
      "deployments", name,
      {{"spec", {{"replicas", replicas}, {"selector", {{"matchLabels", {{"app", name}}}}}}},
       {"status", {{"replicas", 0}}}});
  SyncPods(name, workloads_[name] = {replicas});
  scraped_at_ = {};
}

void FakeWorkloads::DeleteOnePod(const std::string& name) {
  std::vector<std::string>& pods = workloads_.at(name).pods;
  if (pods.empty()) return;
  if (workloads_.at(name).costly) {
    constexpr std::chrono::seconds kGrace{300};
    server_.Apply("pods", pods.back(),
                  {{"metadata",
                    {{"deletionTimestamp", FormatTimestamp(loop_.system_time() + kGrace)},
                     {"deletionGracePeriodSeconds", kGrace.count()}}}});
    draining_until_[pods.back()] = loop_.now() + kGrace;
  } else {
    server_.Delete("pods", pods.back());
  }
  broken_.erase(pods.back());
  pods.pop_back();
}

void FakeWorkloads::SetBroken(const std::string& name, bool broken) {
  const std::vector<std::string>& pods = workloads_.at(name).pods;
  for (std::size_t i = 1; i < pods.size(); ++i) {
    if (broken ? !broken_.insert(pods[i]).second : broken_.erase(pods[i]) == 0) continue;
    const nlohmann::json ready = {{"type", "Ready"},
                                  {"status", broken ? "False" : "True"},
                                  {"lastTransitionTime", FormatTimestamp(loop_.system_time())}};
    server_.Apply("pods", pods[i], {{"status", {{"conditions", nlohmann::json::array({ready})}}}});
  }
}

void FakeWorkloads::SyncPods(const std::string& name, Workload& workload) {
  const int replicas = Replicas(name);
  if (std::ssize(workload.pods) == replicas) return;
  while (std::ssize(workload.pods) > replicas) DeleteOnePod(name);
  // The others started long ago, so that no sample is taken for start-up work.
  const std::string started =
      FormatTimestamp(loop_.system_time() - std::chrono::hours{workload.costly ? 0 : 1});
  while (std::ssize(workload.pods) < replicas) {
    server_.Apply("pods", workload.pods.emplace_back(fmt::format("{}-{}", name, ++pods_made_)),
                  nlohmann::json::parse(fmt::format(R"({{"metadata": {{"labels": {{"app": "{0}"}}}},
        "spec": {{"containers": [{{"name": "app", "resources": {{"requests": {{"cpu": "1"}}}}}}]}},
        "status": {{"phase": "Running", "startTime": "{1}", "conditions": [
          {{"type": "Ready", "status": "True", "lastTransitionTime": "{1}"}}]}}}})",
                                                    name, started)));
    if (workload.costly)
      warming_until_[workload.pods.back()] = loop_.now() + std::chrono::seconds{20};
  }
  server_.Apply("deployments", name, {{"status", {{"replicas", replicas}}}});
}

void FakeWorkloads::Tick() {
  timer_.FireAfter(std::chrono::seconds{1});
  for (auto& [name, workload] : workloads_) SyncPods(name, workload);
  std::erase_if(warming_until_, [this](const auto& pod) { return pod.second <= loop_.now(); });
  std::erase_if(draining_until_, [this](const auto& pod) {
    if (pod.second <= loop_.now()) server_.Delete("pods", pod.first);
    return pod.second <= loop_.now();
  });
  if (loop_.now() - scraped_at_ >= kScrapePeriod) Scrape();
}

void FakeWorkloads::Scrape() {
  scraped_at_ = loop_.now();
  scrape_.clear();
  const std::string now = FormatTimestamp(loop_.system_time());
  const auto add = [&](const std::string& pod, std::int64_t millicores) {
    scrape_[pod] = fmt::format(
        R"({{"metadata":{{"name":"{}","namespace":"default"}},"timestamp":"{}","window":"5s",)"
        R"("containers":[{{"name":"app","usage":{{"cpu":"{}m"}}}}]}})",
        pod, now, millicores);
  };
  // Not at once: a stale cache would still show the pod as serving, and nothing could tell.
  for (const auto& [pod, until] : draining_until_)
    add(pod, until - loop_.now() < std::chrono::minutes{3} ? 2000 : 0);
  for (const auto& [name, workload] : workloads_) {
    const auto serving = std::ranges::count_if(
        workload.pods, [this](const std::string& pod) { return !broken_.contains(pod); });
    // A little under a whole number of pods, so that rounding cannot change what is needed.
    const auto share = std::max(workload.demand * 500 - 50, 10) / std::max(serving, 1L);
    for (const std::string& pod : workload.pods)
      add(pod, broken_.contains(pod) ? 2000 : share + (warming_until_.contains(pod) ? 3000 : 0));
  }
}

std::string FakeWorkloads::ServeMetrics(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  if (path.starts_with("/apis/external")) {
    if (!workloads_.contains(name)) return "";
    return fmt::format(R"({{"items":[{{"value":"{}"}}]}})",
                       std::max(workloads_.find(name)->second.demand * 100 - 10, 0));
  }
  if (const auto found = scrape_.find(name); found != scrape_.end()) return found->second;
  if (name != "pods") return name == "nodes" ? R"({"items":[]})" : "";
  return !stuck_list_.empty() && ++lists_served_ % 2 == 0 ? stuck_list_ : ListOfPods();
}

std::string FakeWorkloads::ListOfPods() const {
  std::string items;
  for (const auto& [pod, item] : scrape_) items += (items.empty() ? "" : ",") + item;
  return R"({"items":[)" + items + "]}";
}

}  // namespace ballast::test
