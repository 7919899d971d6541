# As `kubectl get --output=yaml` prints it, with sorted keys and a status.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  creationTimestamp: null
  name: ledger
spec:
  behavior:
    scaleDown:
      policies:
      - periodSeconds: 1800
        type: Pods
        value: 1
      selectPolicy: Disabled
      stabilizationWindowSeconds: 3600
    scaleUp:
      policies:
      - periodSeconds: 30
        type: Percent
        value: 250
      - periodSeconds: 45
        type: Pods
        value: 3
      selectPolicy: Min
      stabilizationWindowSeconds: 0
  maxReplicas: 9
  scaleTargetRef:
    apiVersion: apps/v1
    kind: StatefulSet
    name: ledger
status:
  currentMetrics: null
  desiredReplicas: 0
