# No image is published. Build one from the Dockerfile, and push it where the cluster can pull it.
image:
  repository: ballast
  tag: ""  # The chart's appVersion, if empty.
  pullPolicy: IfNotPresent
  pullSecrets: []  # Names of Secrets.

# A trial beside the stock controller: one pod, read-only permissions and no CRDs.
shadow: false

# Also act on autoscaling/v2 HPAs. The stock controller must be switched off.
nativeHpa: false

# "off", report or evict. Only evict may evict pods and taint nodes.
rebalance: "off"

# Lets ballast read nodes, namespaces and volumes, as Spreads need. Rebalancing grants this too.
spreads: true

# Gives ballast's requests the priority that the stock controller's have at the API server.
flowSchemas: true

# Any kind with a scale subresource can be scaled. Those listed here are watched, not polled:
# [{apiGroup: argoproj.io, resource: rollouts}]
customTargets: []

# More flags, such as --tolerance=0.05, and the files that they name.
extraArgs: []
extraVolumes: []
extraVolumeMounts: []

# Needs the Prometheus Operator's CRDs.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}

replicas: 2
resources:
  requests: {cpu: 50m, memory: 128Mi}
priorityClassName: ""
nodeSelector: {}
tolerations: []
