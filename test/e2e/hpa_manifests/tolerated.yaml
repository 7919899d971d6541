# Oddities that the API server accepts.
# The type of the target does not match the field that is set.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: indexer}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: indexer}
  maxReplicas: 6
  metrics:
  - type: Resource
    resource:
      name: memory
      target: {type: Utilization, averageValue: 900Mi}
---
# Equal bounds, no metrics, and an empty behavior.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: gateway}
spec:
  scaleTargetRef: {apiVersion: v1, kind: ReplicationController, name: gateway}
  minReplicas: 2
  maxReplicas: 2
  metrics: []
  behavior: {}
