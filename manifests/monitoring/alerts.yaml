# Prometheus rules, for a scrape job named ballast. See docs/monitoring.md.
# A replica that has lost the Lease keeps its last values, so autoscaler and node series are taken
# from the leader. The instance label is then dropped, so that a failover does not reset `for`.
groups:
- name: ballast
  rules:
  - alert: BallastNoLeader
    expr: absent(ballast_leader{job="ballast"} == 1)
    for: 5m
    labels: {severity: critical}
    annotations:
      summary: No ballast is deciding, so every count stays as it is.
  - alert: BallastSeveralLeaders
    expr: sum by (duty) (ballast_duty{job="ballast"}) > 1
    for: 5m
    labels: {severity: critical}
    annotations:
      summary: "{{ $value }} ballasts do the duty {{ $labels.duty }} at once."
  - alert: BallastStandingBack
    # The stock controller is detected only when it writes a status.
    expr: max(max_over_time(ballast_standing_back{job="ballast"}[10m])) == 1
    for: 30m
    labels: {severity: warning}
    annotations:
      summary: The stock controller is still acting on native HPAs.
  - alert: BallastCacheStale
    expr: max by (cache, cluster) (ballast_cache_stale{job="ballast"}) == 1
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: "Ballast cannot follow changes to {{ $labels.cache }}{{ with $labels.cluster }} in {{ . }}{{ end }}."
  - alert: BallastRequestsFailing
    # A refused watch shows as a stale cache, or is replaced by polling.
    expr: |
      sum by (resource, cluster) (rate(ballast_api_requests_total{job="ballast", verb!~"list|watch", code=~"0|401|403|429|5.."}[5m]))
      / sum by (resource, cluster) (rate(ballast_api_requests_total{job="ballast", verb!~"list|watch"}[5m])) > 0.25
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: "{{ $value | humanizePercentage }} of ballast's requests for {{ $labels.resource }} fail."
  - alert: BallastFallingBehind
    expr: histogram_quantile(0.9, sum by (le) (rate(ballast_queue_lateness_seconds_bucket{job="ballast"}[5m]))) > 4
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: A tenth of ballast's reconciles begin over 4 s late. Give it more CPU.

- name: ballast-autoscalers
  rules:
  - alert: AutoscalerCannotScale
    # ScalingDisabled is a workload that someone set to zero.
    expr: |
      max by (kind, namespace, name, reason) (
        ballast_autoscaler_impeded{job="ballast", condition=~"AbleToScale|ScalingActive", reason!~"ScalingDisabled|Paused"}
        and on (job, instance) ballast_leader == 1)
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: "{{ $labels.reason }}: run kubectl ballast explain -n {{ $labels.namespace }} {{ $labels.name }}"
  - alert: AutoscalerWaitingAtZero
    expr: |
      max by (kind, namespace, name) (
        ballast_autoscaler_impeded{job="ballast", condition="WaitingAtZero"}
        and on (job, instance) ballast_leader == 1)
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: "{{ $labels.namespace }}/{{ $labels.name }} was scaled to zero by someone else, and work or a schedule is waiting."
  - alert: AutoscalerAtMaximum
    expr: |
      max by (kind, namespace, name) (
        ballast_autoscaler_impeded{job="ballast", reason="TooManyReplicas"}
        and ignoring (condition, reason) ballast_autoscaler_max_replicas > ballast_autoscaler_min_replicas
        and on (job, instance) ballast_leader == 1)
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: "{{ $labels.namespace }}/{{ $labels.name }} needs more replicas than its maximum allows."
  - alert: AutoscalerScheduleInvalid
    expr: |
      max by (kind, namespace, name) (
        ballast_autoscaler_impeded{job="ballast", condition="SchedulesValid"}
        and on (job, instance) ballast_leader == 1)
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: "{{ $labels.namespace }}/{{ $labels.name }} has a schedule that cannot be read."

- name: ballast-rebalancer
  rules:
  - alert: RebalancerCannotHelp
    expr: max(ballast_rebalancer_unhelped_nodes{job="ballast"} and on (job, instance) ballast_leader == 1) > 0
    for: 1h
    labels: {severity: warning}
    annotations:
      summary: "No move would help {{ $value }} overloaded nodes: run kubectl ballast plan"
  - alert: RebalancerWastingMoves
    expr: |
      sum(increase(ballast_rebalancer_outcomes_total{job="ballast", outcome="wasted"}[1h])) > 3
      and sum(increase(ballast_rebalancer_outcomes_total{job="ballast", outcome="wasted"}[1h]))
        > (sum(increase(ballast_rebalancer_outcomes_total{job="ballast", outcome="landed"}[1h])) or vector(0))
    labels: {severity: warning}
    annotations:
      summary: Most of the last hour's evictions were wasted.
