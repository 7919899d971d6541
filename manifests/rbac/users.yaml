# Whoever may view or edit a namespace's HPAs through the built-in roles may do so with Autoscalers.
# A Spread can reach into other clusters, so permission to edit one is granted separately.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ballast-view
  labels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}
rules:
- apiGroups: [ballast.dev]
  resources: [autoscalers, spreads, spreads/scale]
  verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ballast-edit
  labels: {rbac.authorization.k8s.io/aggregate-to-edit: "true"}
rules:
- apiGroups: [ballast.dev]
  resources: [autoscalers]
  verbs: [create, update, patch, delete, deletecollection]
