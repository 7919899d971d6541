# Generated from manifests/chart by hack/render-manifests.sh. Do not edit.
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: ballast
  namespace: "ballast-system"
  labels: {"app.kubernetes.io/name":"ballast"}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: ballast}
  endpoints:
  - port: metrics
    interval: 30s
    # Keeps each autoscaler's namespace label instead of the pod's.
    honorLabels: true
