# For `promtool test rules`. Beside each series that must raise an alert is one that must not.
rule_files: [../../manifests/monitoring/alerts.yaml]
tests:
- name: a shadow does not stand in for the leader
  interval: 1m
  input_series:
  - {series: 'ballast_leader{job="ballast", instance="a"}', values: 1x10 0x10 stale}
  - {series: 'ballast_leader{job="ballast-shadow", instance="s"}', values: 1x40}
  - {series: 'ballast_duty{job="ballast", instance="a", duty="autoscalers"}', values: 1x10}
  - {series: 'ballast_duty{job="ballast-shadow", instance="s", duty="autoscalers"}', values: 1x40}
  alert_rule_test:
  - {alertname: BallastSeveralLeaders, eval_time: 10m}
  - {alertname: BallastNoLeader, eval_time: 15m}
  - &noLeader
    alertname: BallastNoLeader
    eval_time: 17m
    exp_alerts:
    - exp_labels: {severity: critical}
      exp_annotations: {summary: "No ballast is deciding, so every count stays as it is."}
  - {<<: *noLeader, eval_time: 35m}

- name: troubles of the process
  interval: 1m
  input_series:
  - {series: 'ballast_duty{job="ballast", instance="a", duty="autoscalers"}', values: 1x60}
  - {series: 'ballast_duty{job="ballast", instance="b", duty="autoscalers"}', values: 1x10 0x50}
  - {series: 'ballast_duty{job="ballast", instance="b", duty="native-hpa"}', values: 1x60}
  - {series: 'ballast_cache_stale{job="ballast", cache="pods"}', values: 1x60}
  - {series: 'ballast_cache_stale{job="ballast", cache="nodes"}', values: 0x6 1x2 0x50}
  - {series: 'ballast_api_requests_total{job="ballast", verb="patch", resource="deployments.apps/scale", code="403"}', values: 0+10x60}
  - {series: 'ballast_api_requests_total{job="ballast", verb="patch", resource="deployments.apps/scale", code="200"}', values: 0+10x60}
  - {series: 'ballast_api_requests_total{job="ballast", verb="patch", resource="autoscalers", code="409"}', values: 0+10x60}
  - {series: 'ballast_api_requests_total{job="ballast", verb="list", resource="rollouts", code="403"}', values: 0+10x60}
  - {series: 'ballast_queue_lateness_seconds_bucket{job="ballast", le="2.048"}', values: 0+100x20 2000x40}
  - {series: 'ballast_queue_lateness_seconds_bucket{job="ballast", le="8.192"}', values: 0+100x60}
  - {series: 'ballast_queue_lateness_seconds_bucket{job="ballast", le="+Inf"}', values: 0+100x60}
  alert_rule_test:
  - alertname: BallastSeveralLeaders
    eval_time: 10m
    exp_alerts:
    - exp_labels: {severity: critical, duty: autoscalers}
      exp_annotations: {summary: 2 ballasts do the duty autoscalers at once.}
  - {alertname: BallastSeveralLeaders, eval_time: 15m}
  - alertname: BallastCacheStale
    eval_time: 9m
    exp_alerts:
    - exp_labels: {severity: warning, cache: pods}
      exp_annotations: {summary: Ballast cannot follow changes to pods.}
  - alertname: BallastRequestsFailing
    eval_time: 20m
    exp_alerts:
    - exp_labels: {severity: warning, resource: deployments.apps/scale}
      exp_annotations: {summary: 50% of ballast's requests for deployments.apps/scale fail.}
  - {alertname: BallastFallingBehind, eval_time: 20m}
  - alertname: BallastFallingBehind
    eval_time: 40m
    exp_alerts:
    - exp_labels: {severity: warning}
      exp_annotations: {summary: A tenth of ballast's reconciles begin over 4 s late. Give it more CPU.}

- name: a switch-over is quiet, and a stock controller that keeps showing itself is not
  interval: 5m
  input_series:
  - {series: 'ballast_standing_back{job="ballast"}', values: 1 0x8 1 0 1 0 1 0 1 0 1}
  alert_rule_test:
  - {alertname: BallastStandingBack, eval_time: 35m}
  - alertname: BallastStandingBack
    eval_time: 90m
    exp_alerts:
    - exp_labels: {severity: warning}
      exp_annotations: {summary: The stock controller is still acting on native HPAs.}

- name: autoscalers, across a failover
  interval: 1m
  input_series:
  - {series: 'ballast_leader{job="ballast", instance="a"}', values: 1x9 0x20}
  - {series: 'ballast_leader{job="ballast", instance="b"}', values: 0x9 1x20}
  - {series: 'ballast_autoscaler_impeded{job="ballast", instance="a", namespace="shop", name="blind", condition="ScalingActive", reason="FailedGetResourceMetric"}', values: 1x30}
  - {series: 'ballast_autoscaler_impeded{job="ballast", instance="b", namespace="shop", name="blind", condition="ScalingActive", reason="FailedGetResourceMetric"}', values: _x10 1x20}
  - {series: 'ballast_autoscaler_impeded{job="ballast", instance="a", namespace="shop", name="mended", condition="AbleToScale", reason="FailedGetScale"}', values: 1x30}
  - {series: 'ballast_autoscaler_impeded{job="ballast", instance="b", namespace="shop", name="off", condition="ScalingActive", reason="ScalingDisabled"}', values: 1x30}
  - {series: 'ballast_autoscaler_impeded{job="ballast", instance="b", namespace="shop", name="late", condition="SchedulesValid", reason="InvalidSchedule"}', values: 1x30}
  - {series: 'ballast_autoscaler_impeded{job="ballast", instance="b", namespace="shop", name="full", condition="ScalingLimited", reason="TooManyReplicas"}', values: 1x30}
  - {series: 'ballast_autoscaler_impeded{job="ballast", instance="b", namespace="shop", name="off", condition="WaitingAtZero", reason="WorkWaiting"}', values: _x20 1x10}
  - {series: 'ballast_autoscaler_min_replicas{job="ballast", instance="b", namespace="shop", name="full"}', values: 1x30}
  - {series: 'ballast_autoscaler_max_replicas{job="ballast", instance="b", namespace="shop", name="full"}', values: 5x30}
  - {series: 'ballast_autoscaler_impeded{job="ballast", instance="b", namespace="shop", name="pinned", condition="ScalingLimited", reason="TooManyReplicas"}', values: 1x30}
  - {series: 'ballast_autoscaler_min_replicas{job="ballast", instance="b", namespace="shop", name="pinned"}', values: 5x30}
  - {series: 'ballast_autoscaler_max_replicas{job="ballast", instance="b", namespace="shop", name="pinned"}', values: 5x30}
  alert_rule_test:
  - &blind
    alertname: AutoscalerCannotScale
    eval_time: 16m
    exp_alerts:
    - exp_labels: {severity: warning, namespace: shop, name: blind, reason: FailedGetResourceMetric}
      exp_annotations: {summary: "FailedGetResourceMetric: run kubectl ballast explain -n shop blind"}
  - {<<: *blind, eval_time: 30m}
  - {alertname: AutoscalerWaitingAtZero, eval_time: 23m}
  - alertname: AutoscalerWaitingAtZero
    eval_time: 26m
    exp_alerts:
    - exp_labels: {severity: warning, namespace: shop, name: "off"}
      exp_annotations: {summary: "shop/off was scaled to zero by someone else, and work or a schedule is waiting."}
  - alertname: AutoscalerAtMaximum
    eval_time: 30m
    exp_alerts:
    - exp_labels: {severity: warning, namespace: shop, name: full}
      exp_annotations: {summary: shop/full needs more replicas than its maximum allows.}
  - alertname: AutoscalerScheduleInvalid
    eval_time: 30m
    exp_alerts:
    - exp_labels: {severity: warning, namespace: shop, name: late}
      exp_annotations: {summary: shop/late has a schedule that cannot be read.}

- name: the rebalancer
  interval: 5m
  input_series:
  - {series: 'ballast_leader{job="ballast", instance="a"}', values: 1x40}
  - {series: 'ballast_rebalancer_unhelped_nodes{job="ballast", instance="a"}', values: 0x15 2x25}
  - {series: 'ballast_rebalancer_outcomes_total{job="ballast", outcome="wasted"}', values: 0+1x40}
  - {series: 'ballast_rebalancer_outcomes_total{job="ballast", outcome="landed"}', values: 0+3x15 45x25}
  alert_rule_test:
  - {alertname: RebalancerCannotHelp, eval_time: 70m}
  - {alertname: RebalancerWastingMoves, eval_time: 70m}
  - alertname: RebalancerCannotHelp
    eval_time: 3h
    exp_alerts:
    - exp_labels: {severity: warning}
      exp_annotations: {summary: "No move would help 2 overloaded nodes: run kubectl ballast plan"}
  - alertname: RebalancerWastingMoves
    eval_time: 3h
    exp_alerts:
    - exp_labels: {severity: warning}
      exp_annotations: {summary: Most of the last hour's evictions were wasted.}
