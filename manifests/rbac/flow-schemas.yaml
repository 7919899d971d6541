# The priorities that the API server gives the stock controller. Without these, ballast shares
# workload-low with every pod in the cluster, or as a sidecar global-default with every user.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: ballast-leader-election
spec:
  priorityLevelConfiguration: {name: leader-election}
  matchingPrecedence: 200
  distinguisherMethod: {type: ByUser}
  rules:
  - subjects:
    - kind: ServiceAccount
      serviceAccount: {name: ballast, namespace: ballast-system}
    resourceRules:
    - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: ["*"], namespaces: ["*"], clusterScope: true}
    # The request that tests a connection.
    nonResourceRules:
    - {nonResourceURLs: [/version], verbs: [get]}
---
# A query keeps its seat until the metrics server answers, so slow ones must not share a level with writes.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: ballast-queries
spec:
  priorityLevelConfiguration: {name: workload-low}
  matchingPrecedence: 880
  distinguisherMethod: {type: ByNamespace}
  rules:
  - subjects:
    - kind: ServiceAccount
      serviceAccount: {name: ballast, namespace: ballast-system}
    resourceRules:
    - {apiGroups: [metrics.k8s.io, custom.metrics.k8s.io, external.metrics.k8s.io], resources: ["*"], verbs: ["*"], namespaces: ["*"], clusterScope: true}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: ballast
spec:
  priorityLevelConfiguration: {name: workload-high}
  matchingPrecedence: 890
  distinguisherMethod: {type: ByNamespace}
  rules:
  - subjects:
    - kind: ServiceAccount
      serviceAccount: {name: ballast, namespace: ballast-system}
    resourceRules:
    - {apiGroups: ["*"], resources: ["*"], verbs: ["*"], namespaces: ["*"], clusterScope: true}
    nonResourceRules:
    - {nonResourceURLs: ["*"], verbs: ["*"]}
