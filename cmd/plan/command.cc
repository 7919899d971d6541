#include "cmd/commands.h"
#include "cmd/common_flags.h"
#include "cmd/plan/output.h"
#include "cmd/rebalance_flags.h"

namespace ballast::cmd {
namespace {

// One look at a cluster, on the loop, by the controller's own rebalancer.
class PlanSession {
 public:
  PlanSession(std::unique_ptr<kube::Client> client,
              const controller::RebalanceController::Options& options)
      : client_(std::move(client)),
        cluster_(*client_, {.look_once = true, .window = {{}, std::chrono::minutes{5}}}),
        rebalancing_(cluster_, telemetry_, options),
        subscription_(rebalancing_.on_pass.Subscribe([this](const std::string& problem) {
          if (std::exchange(answered_, true)) return;
          const std::string cause = problem.empty() ? UsageProblem() : problem;
          outcome_.set_value(cause.empty() ? Result(rebalancing_.plan()) : Error{cause});
        })) {}

  std::future<Result<rebalancer::Plan>> outcome() { return outcome_.get_future(); }

 private:
  std::string UsageProblem() {
    const std::string& of_nodes = cluster_.usage().nodes()->error();
    return of_nodes.empty() ? cluster_.usage().ReaderOf("")->error() : of_nodes;
  }

  std::unique_ptr<kube::Client> client_;
  controller::Telemetry telemetry_;
  controller::ClusterCache cluster_;
  controller::RebalanceController rebalancing_;
  std::promise<Result<rebalancer::Plan>> outcome_;
  bool answered_ = false;
  Subscription subscription_;
};

int RunPlan(const std::vector<std::string>& /*operands*/) {
  FlagChecks checks;
  const auto options = TakeRebalancing(checks, TakeNamespace(checks));
  const kube::RateLimit limit = TakeRateLimit(checks);
  const bool json = TakeJsonOutput(checks);
  if (checks.error()) return Fail(kExitUsage, *checks.error());

  OnLoop<PlanSession> session;
  auto started = RunOnLoop([&]() -> Result<std::future<Result<rebalancer::Plan>>> {
    auto client = Connect(limit);
    if (!client) return client.error();
    session.reset(new PlanSession(std::move(*client), options));
    return session->outcome();
  });
  if (!started) return Fail(kExitFailure, started.error());
  const Result<rebalancer::Plan> plan = started->get();
  if (!plan) return Fail(kExitFailure, plan.error());
  fmt::print("{}", json ? PlanAsJson(*plan) : PlanAsText(*plan));
  return 0;
}

}  // namespace

Command PlanCommand() {
  return {.name = "plan",
          .usage = "ballast plan [FLAG]...",
          .summary = "Shows which pods the rebalancer would move if the present load lasted.",
          .groups = {ConnectionFlags(),
                     RebalanceThresholdFlags(),
                     RebalanceMoveFlags(),
                     {"Output", {"output"}}},
          .run = RunPlan};
}

}  // namespace ballast::cmd
