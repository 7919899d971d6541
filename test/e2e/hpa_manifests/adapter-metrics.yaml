# Custom and external metrics, with each way to write a quantity.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: thumbnailer}
spec:
  scaleTargetRef: {apiVersion: example.test/v1beta1, kind: Canary, name: thumbnailer}
  maxReplicas: 40
  metrics:
  - type: Pods
    pods:
      metric: {name: "jobs:in_progress:avg1m"}
      target: {type: AverageValue, averageValue: 750m}
  - type: Object
    object:
      describedObject: {apiVersion: networking.k8s.io/v1, kind: Ingress, name: images}
      metric:
        name: hits-per-second
        selector: {matchLabels: {method: POST}}
      target: {type: Value, value: 3k}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: mailer}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: mailer}
  minReplicas: 0
  maxReplicas: 12
  metrics:
  - type: External
    external:
      metric:
        name: broker.example.test|outbox|waiting
        selector:
          matchExpressions:
          - {key: priority, operator: In, values: [high, normal]}
      target: {type: AverageValue, averageValue: 25}
  - type: External
    external:
      metric: {name: oldest_message_seconds}
      target: {type: Value, value: "1.2e2"}
