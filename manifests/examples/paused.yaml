# Keeps the target's replica count, and reports the count that it would set.
apiVersion: ballast.dev/v1alpha1
kind: Autoscaler
metadata:
  name: ledger
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: ledger}
  mode: Paused
  minReplicas: 2
  maxReplicas: 10
  metrics:
  - type: Resource
    resource: {name: cpu, target: {type: Utilization, averageUtilization: 60}}
