#include "test/support/simulated_nodes.h"

#include "test/support/objects.h"

namespace ballast::test {

SimulatedNodes::SimulatedNodes(Cluster& cluster, const NodeOptions& options)
    : api_(cluster.api()), options_(options) {
  for (int i = 0; i < options.count; ++i) {
    api_.Put(Node(NodeName(i), "zone-" + std::to_string(i % options.zones)));
  }
  watch_ = api_.Watch("/api/v1/pods", std::bind_front(&SimulatedNodes::Observe, this), [this] {
    const std::lock_guard lock(mutex_);
    pods_.clear();
  });
  kubelet_ = Every(100ms, [this] {
    for (const Known& known : Snapshot()) Advance(known);
  });
}

std::vector<RunningPod> SimulatedNodes::Running() const {
  std::vector<RunningPod> running;
  for (const Known& known : Snapshot()) {
    if (known.stage == Stage::kRunning) running.push_back(known.pod);
  }
  return running;
}

std::vector<RunningPod> SimulatedNodes::Running(const std::string& ns,
                                                const std::string& app) const {
  std::vector<RunningPod> running = Running();
  std::erase_if(running, [&](const RunningPod& pod) {
    return pod.ns != ns || pod.labels.Find("app") != app;
  });
  return running;
}

SimulatedNodes::Stage SimulatedNodes::StageOf(const Json& pod) {
  if (pod.at("metadata").contains("deletionTimestamp")) return Stage::kTerminating;
  if (!pod.at("spec").contains("nodeName")) return Stage::kUnbound;
  if (At(pod, "/status/phase") == "Pending") return Stage::kStarting;
  return ConditionOf(pod, "Ready").starts_with("True") ? Stage::kRunning : Stage::kFinished;
}

void SimulatedNodes::Observe(std::string_view event) {
  const Json parsed = Json::parse(event);
  const Json& pod = parsed.at("object");
  const Json& metadata = pod.at("metadata");
  const std::string uid = metadata.at("uid");
  const std::lock_guard lock(mutex_);
  if (parsed.at("type") == "DELETED") {
    pods_.erase(uid);
    return;
  }
  const auto labels = metadata.value("labels", std::map<std::string, std::string>());
  Known& known = pods_[uid];
  known.pod = {metadata.at("namespace"), metadata.at("name"), pod.at("spec").value("nodeName", ""),
               Labels({labels.begin(), labels.end()})};
  if (const Stage stage = StageOf(pod); std::exchange(known.stage, stage) != stage) {
    known.since = Stopwatch::now();
  }
}

// The watch may lag, so a step can be taken twice. The server refuses or ignores the repeat.
void SimulatedNodes::Advance(const Known& known) {
  const std::string path = "/api/v1/namespaces/" + known.pod.ns + "/pods/" + known.pod.name;
  if (known.stage == Stage::kUnbound && options_.bind) {
    api_.Call("POST", path + "/binding",
              With(Object("v1", "Binding", known.pod.ns, known.pod.name), "/target/name",
                   NodeName(next_node_++ % options_.count)));
  } else if (known.stage == Stage::kStarting &&
             Stopwatch::now() - known.since >= options_.startup) {
    api_.Call("PATCH", path + "/status", {{"status", RunningStatus(0s)}});
  } else if (known.stage == Stage::kTerminating) {
    api_.Call("DELETE", path + "?gracePeriodSeconds=0");
  }
}

std::vector<SimulatedNodes::Known> SimulatedNodes::Snapshot() const {
  const std::lock_guard lock(mutex_);
  std::vector<Known> snapshot;
  snapshot.reserve(pods_.size());
  for (const auto& [uid, known] : pods_) snapshot.push_back(known);
  return snapshot;
}

}  // namespace ballast::test
