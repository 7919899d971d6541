# As a Helm chart renders it: several kinds in one file, an empty document, and null values.
---
apiVersion: v1
kind: Service
metadata:
  name: storefront
spec:
  ports:
    - port: 80
---
# Source: storefront/templates/ingress.yaml
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: storefront
  namespace: retail
  labels:
    app.kubernetes.io/managed-by: Helm
    app.kubernetes.io/version: "3.10"
  annotations:
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: storefront
  minReplicas: 3
  maxReplicas: 24
  behavior:
  metrics:
    - type: Resource
      resource:
        name: cpu
        target:
          type: Utilization
          averageUtilization: 140
    - type: ContainerResource
      containerResource:
        name: memory
        container: renderer
        target:
          type: AverageValue
          averageValue: 1.5Gi
