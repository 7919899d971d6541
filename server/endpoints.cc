#include "server/endpoints.h"

#include "server/gauge_writer.h"

namespace ballast::server {
namespace {

using controller::Reconciler;

void WriteAutoscalers(GaugeWriter& gauges, const controller::AutoscalerController& autoscalers,
                      const RunOnLoop& on_loop) {
  // `write(reconciler, labels)`, for those that this process has decided on.
  const auto family = [&](std::string_view name, std::string_view help, const auto& write) {
    gauges.Begin(name, help);
    on_loop([&] {
      for (const auto& [uid, each] : autoscalers.reconcilers()) {
        if (each.status() == nullptr) continue;
        write(each, {{"kind", NameOf(each.object().kind)},
                     {"namespace", each.ns()},
                     {"name", each.object().name}});
      }
    });
  };
  const auto counts = [&](std::string_view name, std::string_view help,
                          int (*count)(const Reconciler&)) {
    family(name, help, [&](const Reconciler& each, GaugeWriter::Labels labels) {
      gauges.Add(count(each), labels);
    });
  };
  counts("ballast_autoscaler_current_replicas", "The target's count at the latest reconcile.",
         [](const Reconciler& each) { return each.status()->current_replicas; });
  counts("ballast_autoscaler_desired_replicas", "The count that the latest reconcile decided on.",
         [](const Reconciler& each) { return each.status()->desired_replicas; });
  counts("ballast_autoscaler_min_replicas", "The lower bound, as any schedule sets it.",
         [](const Reconciler& each) { return each.bounds().min; });
  counts("ballast_autoscaler_max_replicas", "The upper bound, as any schedule sets it.",
         [](const Reconciler& each) { return each.bounds().max; });

  const auto forecasts = [&](std::string_view name, std::string_view help,
                             double (*figure)(const ForecastStatus&)) {
    family(name, help, [&](const Reconciler& each, GaugeWriter::Labels labels) {
      if (const auto& forecast = each.status()->forecast) gauges.Add(figure(*forecast), labels);
    });
  };
  forecasts("ballast_autoscaler_forecast_replicas",
            "The count that the predicted demand would need.",
            [](const ForecastStatus& each) -> double { return each.replicas; });
  forecasts("ballast_autoscaler_forecast_error_ratio",
            "The mean miss of recent predictions, as a share of demand.",
            [](const ForecastStatus& each) { return each.error_percent / 100.0; });
  forecasts("ballast_autoscaler_forecast_in_use", "1 while the forecast may raise the count.",
            [](const ForecastStatus& each) { return each.in_use() ? 1.0 : 0.0; });

  const auto metrics = [&](std::string_view name, std::string_view help, const auto& figure) {
    family(name, help, [&](const Reconciler& each, GaugeWriter::Labels labels) {
      const std::vector<MetricSpec>& specs = each.object().spec.metrics;
      for (std::size_t i = 0; i < specs.size(); ++i) {
        const auto& shown = each.status()->metrics;
        if (const std::optional<double> value =
                figure(specs[i], i < shown.size() ? shown[i] : std::nullopt)) {
          gauges.Add(*value, labels,
                     {{"index", std::to_string(i)},
                      {"type", InfoOf(specs[i].type).name},
                      {"metric", specs[i].name}});
        }
      }
    });
  };
  metrics("ballast_autoscaler_metric_value",
          "The latest reading, in its target's unit. Absent while it fails.",
          [](const MetricSpec& /*spec*/,
             const std::optional<MetricStatus>& status) -> std::optional<double> {
            if (!status) return std::nullopt;
            return status->utilization ? *status->utilization : InUnits(status->value);
          });
  metrics("ballast_autoscaler_metric_target",
          "The target: a percentage for Utilization, otherwise a value.",
          [](const MetricSpec& spec, const auto& /*status*/) -> std::optional<double> {
            return spec.target_type == TargetType::kUtilization ? static_cast<double>(spec.target)
                                                                : InUnits(spec.target);
          });
  family("ballast_autoscaler_impeded",
         "Present while a condition says that scaling is stopped or limited.",
         [&](const Reconciler& each, GaugeWriter::Labels labels) {
           for (const Condition& condition : each.status()->conditions.list()) {
             if (condition.limits_scaling())
               gauges.Add(1, labels,
                          {{"condition", condition.type()}, {"reason", condition.reason()}});
           }
         });
}

// The stock controller's gauges, over both kinds.
void WriteStockGauges(GaugeWriter& gauges, controller::Manager& manager) {
  const auto& reconcilers = manager.autoscalers().reconcilers();
  gauges.Begin("horizontal_pod_autoscaler_controller_num_horizontal_pod_autoscalers",
               "Autoscalers of either kind that this process controls.");
  gauges.Add(manager.leading() ? static_cast<double>(reconcilers.size()) : 0);
  gauges.Begin("horizontal_pod_autoscaler_controller_desired_replicas",
               "The count that the latest reconcile decided on.");
  const auto& native = manager.cluster().autoscalers(kube::AutoscalerKind::kNative);
  for (const auto& [uid, each] : reconcilers) {
    const kube::AutoscalerObject& object = each.object();
    // No label tells the kinds apart, so an HPA keeps a name that both have.
    const bool name_taken = object.kind != kube::AutoscalerKind::kNative &&
                            native.Find(each.ns(), object.name) != nullptr;
    if (each.status() == nullptr || name_taken) continue;
    gauges.Add(each.status()->desired_replicas,
               {{"namespace", each.ns()}, {"hpa_name", object.name}});
  }
}

struct CacheSummary {
  Instant heard_at = Instant::max();
  bool stale = false;
  std::size_t set_aside = 0;

  void Add(Instant heard, bool is_stale) {
    heard_at = std::min(heard_at, heard);
    stale |= is_stale;
  }
};

void WriteCaches(GaugeWriter& gauges, controller::Manager& manager) {
  std::map<std::pair<std::string_view, std::string>, CacheSummary> caches;  // By cluster and name.
  manager.clusters().ForEach([&](std::string_view context, cluster::ClusterCache& cluster) {
    cluster.registry().ForEachState([&](const auto& informer, const auto& state) {
      // We were not meant to have it.
      if (!informer.required && !state.synced && state.forbidden) return;
      CacheSummary& summary = caches[{context, informer.resource().Name()}];
      summary.Add(state.heard_at, !state.health);
      summary.set_aside = std::max(summary.set_aside, informer.sink().set_aside_count());
    });
    cluster.usage().ForEachReader([&](const metrics::UsageReader& reader) {
      caches[{context, reader.resource().Name()}].Add(reader.read_at(), reader.stale());
    });
  });
  const auto family = [&](std::string_view name, std::string_view help, const auto& figure) {
    gauges.Begin(name, help);
    for (const auto& [key, summary] : caches) {
      key.first.empty()
          ? gauges.Add(figure(summary), {{"cache", key.second}})
          : gauges.Add(figure(summary), {{"cache", key.second}, {"cluster", key.first}});
    }
  };
  family("ballast_cache_stale", "1 while a cache is not following changes.",
         [](const CacheSummary& each) { return each.stale ? 1.0 : 0.0; });
  family("ballast_cache_age_seconds", "Time since the server last showed that a cache was current.",
         [now = manager.cluster().loop().now()](const CacheSummary& each) {
           return Seconds(now - each.heard_at);
         });
  family("ballast_cache_set_aside_objects", "Objects that are too large to read.",
         [](const CacheSummary& each) { return static_cast<double>(each.set_aside); });
}

void WriteLeadership(GaugeWriter& gauges, const controller::Manager& manager) {
  const controller::Coordinator* coordinator = manager.coordinator();
  gauges.Begin("ballast_leader", "1 while this process decides for some duty.");
  gauges.Add(manager.leading() ? 1 : 0);
  gauges.Begin("ballast_duty", "For each duty that this process can do, 1 while it does.");
  for (const controller::Duty duty : controller::kDuties) {
    if (manager.duties().Has(duty))
      gauges.Add(coordinator == nullptr || coordinator->Does(duty) ? 1 : 0,
                 {{"duty", NameOf(duty)}});
  }
  gauges.Begin("ballast_yielding", "Present while a duty is left to the holder of another Lease.");
  for (const controller::Duty duty : controller::kDuties) {
    if (coordinator != nullptr && !coordinator->YieldsTo(duty).empty())
      gauges.Add(1, {{"duty", NameOf(duty)}, {"lease", coordinator->YieldsTo(duty)}});
  }
  gauges.Begin("ballast_standing_back",
               "1 while the stock controller is seen acting on native HPAs in some namespace.");
  gauges.Add(manager.autoscalers().standing_back() ? 1 : 0);
}

void WriteRebalancer(GaugeWriter& gauges, const controller::RebalanceController& rebalancer) {
  using enum rebalancer::NodeClass;
  const rebalancer::Plan& plan = rebalancer.plan();
  gauges.Begin("ballast_rebalancer_nodes", "Nodes by their load over the window.");
  for (const rebalancer::NodeClass each : {kUnmeasured, kLow, kNormal, kHigh}) {
    const auto count =
        std::ranges::count(plan.nodes, each, [](const auto& node) { return node.load.node_class; });
    gauges.Add(static_cast<double>(count), {{"class", NameOf(each)}});
  }
  const auto gauge = [&](std::string_view name, std::string_view help, std::ptrdiff_t value) {
    gauges.Begin(name, help);
    gauges.Add(static_cast<double>(value));
  };
  gauge("ballast_rebalancer_unhelped_nodes", "Hot nodes that no move can relieve.",
        std::ranges::count(plan.nodes, true, &rebalancer::NodeReport::still_overloaded));
  gauge("ballast_rebalancer_planned_moves", "Moves that the latest plan calls for.",
        std::ssize(plan.moves) + std::ssize(plan.later));
  gauge("ballast_rebalancer_moves_in_flight", "Evicted pods whose replacements are not ready.",
        rebalancer.evictor().CountInFlight());
  gauge("ballast_rebalancer_tainted_nodes", "Nodes that carry our taint.",
        rebalancer.taints().CountTainted());
}

std::string RenderMetrics(controller::Manager& manager, const RunOnLoop& on_loop) {
  std::string page;
  GaugeWriter gauges(page);
  on_loop([&] {
    page = manager.telemetry().Render();
    gauges.Begin("ballast_build_info", "The version of this binary.");
    gauges.Add(1, {{"version", BALLAST_VERSION}});
    WriteLeadership(gauges, manager);
    WriteCaches(gauges, manager);
    if (manager.rebalancer() != nullptr) WriteRebalancer(gauges, *manager.rebalancer());
  });
  WriteAutoscalers(gauges, manager.autoscalers(), on_loop);
  on_loop([&] { WriteStockGauges(gauges, manager); });
  return page;
}

}  // namespace

http::Response ServeStatus(controller::Manager& manager, const RunOnLoop& on_loop,
                           const http::IncomingRequest& request) {
  if (request.method != "GET" && request.method != "HEAD") return {405, "only GET is served\n"};
  if (request.path == "/metrics")
    return {200, RenderMetrics(manager, on_loop), "text/plain; version=0.0.4; charset=utf-8"};
  const bool readiness = request.path == "/readyz";
  if (!readiness && request.path != "/healthz") return {404, "try /metrics, /healthz or /readyz\n"};
  std::string waiting;
  on_loop([&] { waiting = readiness ? manager.Unready() : ""; });
  return waiting.empty() ? http::Response{200, "ok\n"} : http::Response{503, waiting};
}

}  // namespace ballast::server
