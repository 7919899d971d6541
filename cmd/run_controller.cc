#include <gflags/gflags.h>
#include <glog/logging.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <latch>

#include "api/limits.h"
#include "cmd/commands.h"
#include "cmd/common_flags.h"
#include "cmd/metric_sources.h"
#include "cmd/rebalance_flags.h"
#include "cmd/session.h"
#include "kube/config.h"
#include "runtime/background_log.h"
#include "runtime/file.h"
#include "runtime/system_loop.h"
#include "server/endpoints.h"
#include "server/extender.h"

DEFINE_bool(
    native_hpa, false,
    "Also act on autoscaling/v2 HorizontalPodAutoscalers, in place of the stock controller.");
DEFINE_bool(dry_run, false, "Decide and report, but write nothing and take no Lease.");
DEFINE_double(status_refresh_qps, 5,
              "Most writes a second of statuses in which only readings have changed.");
DEFINE_int32(concurrent_scale_writes, 16,
             "Most changes of count under way at once, not counting those slower than a second.");
DEFINE_string(metrics_bind_address, "127.0.0.1:10290",
              "Where to serve /metrics, /healthz and /readyz; 0 for nowhere.");

DEFINE_string(rebalance, "off",
              "off; report, to plan and write nothing; or evict, to move pods off hot nodes.");
DEFINE_string(rebalance_window, "5m",
              "How long a node must stay past a threshold to be high or low.");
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
              "Time between renewals, and between a standby's reads.");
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

cluster::ClusterSet::Options TakeClusterOptions(FlagChecks& checks, Duration sync_period) {
  constexpr Duration kMaxGap = std::chrono::seconds{90};
  const Duration window =
      checks.TakeDuration("rebalance-window", FLAGS_rebalance_window, std::chrono::seconds{1});
  if (!FLAGS_member_kubeconfig.empty())
    checks.Take("member-kubeconfig", ReadFile(FLAGS_member_kubeconfig, kMaxResponseBytes));
  // Under the window, so that no two samples can span it alone.
  return {.sync_period = sync_period,
          .window = {window, std::min(kMaxGap, window * 2 / 3)},
          .member_kubeconfig = FLAGS_member_kubeconfig,
          .metrics_timeout = TakeMetricsTimeout(checks)};
}

void TakeSchedulingOptions(FlagChecks& checks, bool serves_extender, Manager::Options& options) {
  controller::RebalanceController::Options rebalancer =
      TakeRebalancerOptions(checks, options.autoscalers.scope);
  checks.Require(
      FLAGS_rebalance == "off" || FLAGS_rebalance == "report" || FLAGS_rebalance == "evict",
      "rebalance", '"' + FLAGS_rebalance + "\" is not off, report or evict");
  checks.Require(serves_extender || rebalancer.planning.steering == rebalancer::Steering::kTaints,
                 "rebalance-steering", "extender needs --extender-bind-address");
  rebalancer.evict = FLAGS_rebalance == "evict" && !FLAGS_dry_run;
  rebalancer.serves_extender = serves_extender;
  rebalancer.interval =
      checks.TakeDuration("rebalance-interval", FLAGS_rebalance_interval, std::chrono::seconds{1});
  options.spreads = {{checks.TakeDuration("spread-patience", FLAGS_spread_patience),
                      checks.TakeDuration("spread-retry-after", FLAGS_spread_retry_after)},
                     rebalancer.planning.weights};
  if (FLAGS_rebalance != "off" || serves_extender) options.rebalancer = std::move(rebalancer);
}

Manager::Options TakeControllerOptions(FlagChecks& checks, bool serves_extender) {
  Manager::Options options{
      .autoscalers = {TakeSettings(checks), TakeNamespace(checks), FLAGS_native_hpa, FLAGS_dry_run,
                      checks.TakeBetween("concurrent-scale-writes", FLAGS_concurrent_scale_writes,
                                         1, 10'000)},
      .status_refreshes_per_second =
          checks.TakeBetween("status-refresh-qps", FLAGS_status_refresh_qps, 0.001, 1e6)};
  options.clusters = TakeClusterOptions(checks, options.autoscalers.settings.sync_period);
  TakeSchedulingOptions(checks, serves_extender, options);
  const kube::LeaseSettings lease = TakeLease(checks, options.autoscalers.scope);
  if (FLAGS_leader_elect) options.lease = lease;
  return options;
}

std::optional<http::BindAddress> TakeAddress(FlagChecks& checks, std::string_view flag,
                                             const std::string& text) {
  if (text.empty() || text == "0") return std::nullopt;
  return checks.Take(flag, http::BindAddress::Parse(text));
}

// Each request in flight has a connection, and hung queries can take more than the usual 1,024.
void RaiseOpenFileLimit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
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

void StopOnSignal(Manager& manager, const sigset_t& signals) {
  int received = 0;
  sigwait(&signals, &received);
  LOG(INFO) << "stopping";
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);  // A second signal ends the process at once.
  const auto stopped = std::make_shared<std::latch>(1);
  RunOnSystemLoop([&] { manager.Stop([stopped] { stopped->count_down(); }); });
  stopped->wait();
}

// What lives on the loop while the controller runs.
struct Running {
  std::unique_ptr<metrics::Source> metrics;
  std::optional<Manager> manager;
};

Result<Ok> Listen(std::unique_ptr<http::Listener>& listener,
                  const std::optional<http::BindAddress>& address, std::string_view what,
                  std::size_t max_body_bytes, const http::Listener::Handler& handler) {
  if (!address) return Ok{};
  auto listening = http::Listener::Listen(*address, max_body_bytes, handler);
  if (!listening) return listening.error();
  listener = std::move(*listening);
  LOG(INFO) << "serving " << what << " on " << listener->address();
  return Ok{};
}

int RunController(const std::vector<std::string>& /*operands*/) {
  FlagChecks checks;
  const auto extender_address =
      TakeAddress(checks, "extender-bind-address", FLAGS_extender_bind_address);
  const Manager::Options options = TakeControllerOptions(checks, extender_address.has_value());
  const kube::RateLimit limit = TakeRateLimit(checks);
  const MetricSourceFactory make_sources = TakeMetricSources(checks, Identity::kOperator);
  const auto status_address =
      TakeAddress(checks, "metrics-bind-address", FLAGS_metrics_bind_address);
  if (checks.error()) return Fail(kExitUsage, *checks.error());

  RaiseOpenFileLimit();
  const sigset_t signals = BlockStopSignals();
  std::optional<BackgroundLog> log(std::in_place, STDERR_FILENO);
  Manager* manager = nullptr;
  std::unique_ptr<http::Listener> status;
  std::unique_ptr<http::Listener> extender;
  const auto serve_status = [&](const http::IncomingRequest& request) {
    return server::ServeStatus(*manager, RunOnSystemLoop, request);
  };
  const auto serve_extender = [&](const http::IncomingRequest& request) {
    return server::ServeExtender(manager->rebalancer()->loads().get(), request);
  };
  // All in one turn of the loop, so that nothing is sent before the ports are known to be ours.
  const auto start = [&](kube::Client& client) -> Result<Subscription> {
    auto sources = make_sources(client);
    if (!sources) return sources.error();
    const auto running = std::make_shared<Running>(std::move(*sources));
    manager = &running->manager.emplace(client, *running->metrics, options);
    // The extender first: it never waits for the loop, so it can be destroyed here.
    auto listening = Listen(extender, extender_address, "the scheduler extender",
                            server::kMaxExtenderRequestBytes, serve_extender);
    if (listening)
      listening = Listen(status, status_address, "/metrics, /healthz and /readyz", 0, serve_status);
    if (!listening) {
      extender.reset();
      return listening.error();
    }
    LOG(INFO) << "ballast " BALLAST_VERSION " is connecting to " << client.config().server.Origin();
    return Subscription(running);
  };
  const Result<Ok> ran = RunSession(limit, start, [&] {
    StopOnSignal(*manager, signals);
    status.reset();
    extender.reset();
  });
  log.reset();
  return ran ? 0 : Fail(kExitFailure, ran.error());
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
                 MetricsTimeoutFlags(),
                 MetricSourceFlags(),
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
