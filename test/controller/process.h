#pragma once

#include <glog/logging.h>
#include <gtest/gtest.h>

#include <sstream>

#include "cmd/metric_sources.h"
#include "controller/manager.h"
#include "test/fake/workloads.h"

namespace ballast::controller {

// One running ballast: the real manager and metric sources, on whatever loop and network it is
// given.
class Process {
 public:
  Process(EventLoop& loop, http::Transport& transport, const Manager::Options& options,
          kube::RateLimit limit = {})
      : client_(test::NewClient(loop, transport, limit)) {
    cmd::FlagChecks checks;
    sources_ = std::move(*TakeMetricSources(checks, cmd::Identity::kOperator)(*client_));
    manager_.emplace(*client_, *sources_, options);
  }

  [[nodiscard]] Manager& manager() { return *manager_; }

  // The sum of the counters whose lines on /metrics begin with `prefix`.
  [[nodiscard]] int Count(std::string_view prefix) const {
    std::istringstream page(manager_->telemetry().Render());
    int total = 0;
    for (std::string line; std::getline(page, line);) {
      if (line.starts_with(prefix)) total += std::stoi(line.substr(line.rfind(' ')));
    }
    return total;
  }
  [[nodiscard]] int reconciles() const {
    return Count("horizontal_pod_autoscaler_controller_reconciliations_total");
  }

 private:
  std::unique_ptr<kube::Client> client_;
  std::unique_ptr<metrics::Source> sources_;
  std::optional<Manager> manager_;
};

// A fake cluster, for a Process to run against.
struct FakeCluster {
  explicit FakeCluster(int seed = 1) : loop(seed) { FLAGS_minloglevel = google::GLOG_ERROR; }

  test::ManualLoop loop;
  test::ScriptedTransport transport;
  test::FakeApiServer server{loop, transport};
  test::FakeWorkloads workloads{loop, server};
};

}  // namespace ballast::controller
