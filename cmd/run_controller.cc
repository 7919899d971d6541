#include <gflags/gflags.h>
#include <glog/logging.h>

#include <csignal>

#include "cmd/commands.h"
#include "cmd/common_flags.h"
#include "cmd/rebalance_flags.h"
#include "encoding/limits.h"
#include "runtime/file.h"
#include "server/endpoints.h"
#include "server/extender.h"

DEFINE_bool(
    native_hpa, false,
    "Also act on autoscaling/v2 HorizontalPodAutoscalers, in place of the stock controller.");
DEFINE_bool(dry_run, false, "Decide and report, but write nothing and take no Lease.");
DEFINE_double(status_refresh_qps, 5,
              "Most writes a second of statuses in which only readings have changed.");
DEFINE_int32(concurrent_scale_writes, 16, "Most changes of count under way at once.");
DEFINE_string(metrics_bind_address, "127.0.0.1:10290",
              "Where to serve /metrics, /healthz and /readyz; 0 for nowhere.");

DEFINE_string(rebalance, "off",
              "off; report, to plan and write nothing; or evict, to move pods off hot nodes.");
DEFINE_string(rebalance_window, "5m", "How long a node must stay past a line to be high or low.");
DEFINE_string(rebalance_interval, "1m",
              "Longest time between plans. A hot node brings one at each sample.");
DEFINE_string(extender_bind_address, "", "Where to serve the scheduler-extender protocol.");
DEFINE_string(member_kubeconfig, "", "Its contexts are the other clusters that Spreads may name.");
DEFINE_string(
    spread_patience, "1m",
    "How long a member may be unreachable, or have stuck pods, before its share goes elsewhere.");
DEFINE_string(spread_retry_after, "5m",
              "How long after its pods were last stuck a member is tried with more again.");

DEFINE_bool(leader_elect, true,
            "Write only while holding the Lease, so that several copies can run.");
DEFINE_string(leader_elect_lease_duration, "15s",
              "How long a standby waits after the last renewal that it saw.");
DEFINE_string(leader_elect_renew_deadline, "10s",
              "How long the leader goes on writing without a renewal.");
DEFINE_string(leader_elect_retry_period, "2s",
              "Time between renewals, and between a standby's looks.");
DEFINE_string(leader_elect_resource_lock, "leases", "The kind of lock. There is only this one.");
DEFINE_string(leader_elect_resource_name, "ballast", "The Lease's name.");
DEFINE_string(leader_elect_resource_namespace, "",
              "The Lease's namespace. Without it: --namespace, then kube-system.");

namespace ballast::cmd {
namespace {

using controller::Manager;

kube::LeaseSettings TakeLease(FlagChecks& checks, const std::string& scope) {
  kube::LeaseSettings lease{
      FLAGS_leader_elect_resource_namespace, FLAGS_leader_elect_resource_name,
      checks.TakeDuration("leader-elect-lease-duration", FLAGS_leader_elect_lease_duration,
                          std::chrono::seconds{1}),
      checks.TakeDuration("leader-elect-renew-deadline", FLAGS_leader_elect_renew_deadline),
      checks.TakeDuration("leader-elect-retry-period", FLAGS_leader_elect_retry_period,
                          std::chrono::milliseconds{10})};
  if (lease.ns.empty()) lease.ns = scope.empty() ? "kube-system" : scope;
  checks.Require(lease.duration > lease.renew_deadline, "leader-elect-lease-duration",
                 "it must be longer than --leader-elect-renew-deadline");
  checks.Require(lease.renew_deadline > lease.retry_period * 6 / 5, "leader-elect-renew-deadline",
                 "it must be over 1.2 times --leader-elect-retry-period");
  checks.Require(FLAGS_leader_elect_resource_lock == "leases", "leader-elect-resource-lock",
                 "only leases is supported");
  checks.Require(IsDnsSubdomain(lease.name), "leader-elect-resource-name",
                 "it is not a valid name");
  checks.Require(IsDnsLabel(lease.ns), "leader-elect-resource-namespace",
                 "it is not a namespace's name");
  return lease;
}

controller::ClusterCache::Options TakeClusterOptions(FlagChecks& checks, Duration sync_period) {
  constexpr Duration kMaxGap = std::chrono::seconds{90};
  const Duration window =
      checks.TakeDuration("rebalance-window", FLAGS_rebalance_window, std::chrono::seconds{1});
  if (!FLAGS_member_kubeconfig.empty())
    checks.Take("member-kubeconfig", ReadFile(FLAGS_member_kubeconfig, kMaxResponseBytes));
  // Under the window, so that no two samples can span it alone.
  return {.sync_period = sync_period,
          .window = {window, std::min(kMaxGap, window * 2 / 3)},
          .member_kubeconfig = FLAGS_member_kubeconfig,
          .member_rate_limit = TakeRateLimit(checks)};
}

void TakePlacementOptions(FlagChecks& checks, bool serves_extender, Manager::Options& options) {
  controller::RebalanceController::Options rebalancing =
      TakeRebalancing(checks, options.autoscaling.scope);
  checks.Require(
      FLAGS_rebalance == "off" || FLAGS_rebalance == "report" || FLAGS_rebalance == "evict",
      "rebalance", '"' + FLAGS_rebalance + "\" is not off, report or evict");
  checks.Require(serves_extender || rebalancing.planning.steering == rebalancer::Steering::kTaints,
                 "rebalance-steering", "extender needs --extender-bind-address");
  rebalancing.evict = FLAGS_rebalance == "evict" && !FLAGS_dry_run;
  rebalancing.serves_extender = serves_extender;
  rebalancing.interval =
      checks.TakeDuration("rebalance-interval", FLAGS_rebalance_interval, std::chrono::seconds{1});
  options.spreading = {{checks.TakeDuration("spread-patience", FLAGS_spread_patience),
                        checks.TakeDuration("spread-retry-after", FLAGS_spread_retry_after)},
                       rebalancing.planning.weights};
  if (FLAGS_rebalance != "off" || serves_extender) options.rebalancing = std::move(rebalancing);
}

Manager::Options TakeControllerOptions(FlagChecks& checks, bool serves_extender) {
  Manager::Options options{
      .autoscaling = {
          TakeSettings(checks), TakeNamespace(checks), FLAGS_native_hpa, FLAGS_dry_run,
          checks.TakeBetween("status-refresh-qps", FLAGS_status_refresh_qps, 0.001, 1e6),
          checks.TakeBetween("concurrent-scale-writes", FLAGS_concurrent_scale_writes, 1, 10'000)}};
  options.cluster = TakeClusterOptions(checks, options.autoscaling.settings.sync_period);
  TakePlacementOptions(checks, serves_extender, options);
  const kube::LeaseSettings lease = TakeLease(checks, options.autoscaling.scope);
  if (FLAGS_leader_elect) options.lease = lease;
  return options;
}

std::optional<server::BindAddress> TakeAddress(FlagChecks& checks, std::string_view flag,
                                               const std::string& text) {
  if (text.empty() || text == "0") return std::nullopt;
  return checks.Take(flag, server::BindAddress::Parse(text));
}

// Blocked before any thread starts, so that all inherit that and only the main one takes them.
sigset_t BlockStopSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

void StopOnSignal(Manager& controller, const sigset_t& signals) {
  int received = 0;
  sigwait(&signals, &received);
  LOG(INFO) << "stopping";
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);  // A second signal ends the process at once.
  const auto stopped = std::make_shared<std::promise<void>>();
  Post([&controller, stopped] { controller.Stop([stopped] { stopped->set_value(); }); });
  stopped->get_future().wait();
}

int RunController(const std::vector<std::string>& /*operands*/) {
  FlagChecks checks;
  const auto extender_address =
      TakeAddress(checks, "extender-bind-address", FLAGS_extender_bind_address);
  const Manager::Options options = TakeControllerOptions(checks, extender_address.has_value());
  const kube::RateLimit limit = TakeRateLimit(checks);
  const metrics::Prometheus::Options prometheus_options = TakePrometheus(checks);
  const auto status_address =
      TakeAddress(checks, "metrics-bind-address", FLAGS_metrics_bind_address);
  if (checks.error()) return Fail(kExitUsage, *checks.error());

  const sigset_t signals = BlockStopSignals();
  OnLoop<Manager> controller;
  std::unique_ptr<server::Listener> status_server;
  // All on the loop, so that no request is served before there is a controller, and nothing is sent
  // before the port is known to be ours.
  const Result<Ok> started = RunOnLoop([&]() -> Result<Ok> {
    auto client = Connect(limit);
    if (!client) return client.error();
    auto prometheus = metrics::Prometheus::Connect(prometheus_options);
    if (!prometheus) return prometheus.error();
    if (status_address) {
      auto listening =
          server::Listener::Listen(*status_address, 0, [&](const server::Request& request) {
            return RunOnLoop([&] { return server::ServeStatus(*controller, request); });
          });
      if (!listening) return listening.error();
      status_server = std::move(*listening);
      LOG(INFO) << "serving /metrics, /healthz and /readyz on " << status_server->address();
    }
    LOG(INFO) << "ballast " BALLAST_VERSION " is connecting to "
              << (*client)->config().server.Origin();
    controller.reset(new Manager({std::move(*client), std::move(*prometheus)}, options));
    return Ok{};
  });
  if (!started) return Fail(kExitFailure, started.error());
  std::unique_ptr<server::Listener> extender;
  if (extender_address) {
    auto listening = server::Listener::Listen(
        *extender_address, server::kMaxExtenderRequestBytes, [&](const server::Request& request) {
          return server::ServeExtender(controller->rebalancing()->loads().get(), request);
        });
    if (!listening) return Fail(kExitFailure, listening.error());
    extender = std::move(*listening);
    LOG(INFO) << "serving the scheduler extender on " << extender->address();
  }
  StopOnSignal(*controller, signals);
  return 0;
}

}  // namespace

Command ControllerCommand() {
  return {
      .usage = "ballast [FLAG]...\n       ballast COMMAND [--help]",
      .summary =
          "Ballast is a horizontal autoscaler for Kubernetes. With no command, it runs the "
          "controller.",
      .groups = {{"What to act on", {"native-hpa", "dry-run"}},
                 ConnectionFlags(),
                 DecisionFlags(),
                 PrometheusFlags(),
                 {"Rebalancing",
                  {"rebalance", "rebalance-window", "rebalance-interval", "extender-bind-address"}},
                 RebalanceThresholdFlags(),
                 RebalanceMoveFlags(),
                 {"Spread", {"member-kubeconfig", "spread-patience", "spread-retry-after"}},
                 {"Writes", {"status-refresh-qps", "concurrent-scale-writes"}},
                 {"Leader election",
                  {"leader-elect", "leader-elect-lease-duration", "leader-elect-renew-deadline",
                   "leader-elect-retry-period", "leader-elect-resource-lock",
                   "leader-elect-resource-name", "leader-elect-resource-namespace"}},
                 {"Observing", {"metrics-bind-address", "v"}}},
      .run = RunController};
}

}  // namespace ballast::cmd
