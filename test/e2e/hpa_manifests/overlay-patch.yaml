# A Kustomize patch. It is rejected as it stands, and accepted with a target and a maximum.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: search
spec:
  behavior:
    scaleDown:
      stabilizationWindowSeconds: 120
