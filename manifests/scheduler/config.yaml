# For kube-scheduler --config, beside a ballast with --extender-bind-address=127.0.0.1:10291.
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
clientConnection:
  kubeconfig: /etc/kubernetes/scheduler.conf
# Otherwise, above 100 nodes, the scheduler scores a subset and may miss those with headroom.
percentageOfNodesToScore: 100
extenders:
- urlPrefix: http://127.0.0.1:10291
  filterVerb: filter
  prioritizeVerb: prioritize
  weight: 5
  nodeCacheCapable: true
  httpTimeout: 1s
  # Pods are still scheduled while ballast is down.
  ignorable: true
