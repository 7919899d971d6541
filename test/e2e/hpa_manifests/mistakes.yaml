# A field of autoscaling/v1. Only strict validation rejects it.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: half-migrated}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: half-migrated}
  maxReplicas: 5
  targetCPUUtilizationPercentage: 65
---
# A metric in the form of autoscaling/v2beta1.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: old-metric}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: old-metric}
  maxReplicas: 5
  metrics:
  - type: Resource
    resource: {name: cpu, targetAverageUtilization: 65}
---
# The bounds are swapped.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: swapped}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: swapped}
  minReplicas: 8
  maxReplicas: 2
---
# A template has quoted a number.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: quoted}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: quoted}
  maxReplicas: "5"
---
# MB is not a unit of Kubernetes.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: wrong-unit}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: wrong-unit}
  maxReplicas: 5
  metrics:
  - type: Resource
    resource:
      name: memory
      target: {type: AverageValue, averageValue: 512MB}
---
# A period may be half an hour at most.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: long-period}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: long-period}
  maxReplicas: 5
  behavior:
    scaleDown:
      policies:
      - {type: Pods, value: 1, periodSeconds: 3600}
