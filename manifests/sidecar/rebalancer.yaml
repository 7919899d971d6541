# Generated from manifests/rbac by hack/render-manifests.sh. Do not edit.
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ballast-sidecar-rebalancer
rules:
- apiGroups: [""]
  resources: [pods/eviction]
  verbs: [create]
- apiGroups: [""]
  resources: [pods, nodes]
  verbs: [patch]
- apiGroups: [ballast.dev]
  resources: [nodeslos/status]
  verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: ballast-sidecar-rebalancer
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: ballast-sidecar-rebalancer}
subjects:
- {kind: ServiceAccount, name: ballast, namespace: ballast-system}
