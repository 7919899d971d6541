# Generated from manifests/rbac by hack/render-manifests.sh. Do not edit.
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ballast-sidecar
rules:
- apiGroups: [ballast.dev]
  resources: [autoscalers, spreads]
  verbs: [list, watch]
- apiGroups: [ballast.dev]
  resources: [autoscalers/status, spreads/status]
  verbs: [patch]
- apiGroups: [autoscaling]
  resources: [horizontalpodautoscalers]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [pods, replicationcontrollers]
  verbs: [list, watch]
- apiGroups: [apps]
  resources: [deployments, replicasets, statefulsets]
  verbs: [list, watch]
- apiGroups: ["*"]
  resources: ["*/scale"]
  verbs: [get, patch]
- apiGroups: [metrics.k8s.io]
  resources: [pods]
  verbs: [get, list]
- apiGroups: [custom.metrics.k8s.io, external.metrics.k8s.io]
  resources: ["*"]
  verbs: [get, list]
- apiGroups: [""]
  resources: [events]
  verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: ballast-sidecar
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: ballast-sidecar}
subjects:
- {kind: ServiceAccount, name: ballast, namespace: ballast-system}
---
# The priorities that the API server gives the stock controller. Without these, ballast shares
# workload-low with every pod in the cluster, or as a sidecar global-default with every user.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: ballast-sidecar-leader-election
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
  name: ballast-sidecar-queries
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
  name: ballast-sidecar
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
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: ballast-sidecar-lease
  namespace: ballast-system
rules:
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [ballast, ballast-autoscalers, ballast-native-hpa, ballast-rebalancer]
  verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: ballast-sidecar-lease
  namespace: ballast-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: ballast-sidecar-lease}
subjects:
- {kind: ServiceAccount, name: ballast, namespace: ballast-system}
---
# For seeing other installs, and which of them an administrator has made.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ballast-sidecar-installs
rules:
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [list, watch]
- apiGroups: [rbac.authorization.k8s.io]
  resources: [clusterrolebindings]
  resourceNames: [ballast]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: ballast-sidecar-installs
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: ballast-sidecar-installs}
subjects:
- {kind: ServiceAccount, name: ballast, namespace: ballast-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ballast-sidecar-native-hpa
rules:
- apiGroups: [autoscaling]
  resources: [horizontalpodautoscalers/status]
  verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: ballast-sidecar-native-hpa
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: ballast-sidecar-native-hpa}
subjects:
- {kind: ServiceAccount, name: ballast, namespace: ballast-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ballast-sidecar-placement
rules:
- apiGroups: [""]
  resources: [nodes, namespaces, persistentvolumeclaims, persistentvolumes]
  verbs: [list, watch]
- apiGroups: [metrics.k8s.io]
  resources: [nodes]
  verbs: [list]
- apiGroups: [ballast.dev]
  resources: [nodeslos]
  verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: ballast-sidecar-placement
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: ballast-sidecar-placement}
subjects:
- {kind: ServiceAccount, name: ballast, namespace: ballast-system}
---
# Whoever may view or edit a namespace's HPAs through the built-in roles may do so with Autoscalers.
# A Spread can reach into other clusters, so permission to edit one is granted separately.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ballast-sidecar-view
  labels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}
rules:
- apiGroups: [ballast.dev]
  resources: [autoscalers, spreads, spreads/scale]
  verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ballast-sidecar-edit
  labels: {rbac.authorization.k8s.io/aggregate-to-edit: "true"}
rules:
- apiGroups: [ballast.dev]
  resources: [autoscalers]
  verbs: [create, update, patch, delete, deletecollection]
