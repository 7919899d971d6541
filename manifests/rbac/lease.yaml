apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: ballast-lease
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
  name: ballast-lease
  namespace: ballast-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: ballast-lease}
subjects:
- {kind: ServiceAccount, name: ballast, namespace: ballast-system}
---
# For seeing other installs, and which of them an administrator has made.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ballast-installs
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
  name: ballast-installs
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: ballast-installs}
subjects:
- {kind: ServiceAccount, name: ballast, namespace: ballast-system}
