{{- if .Values.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "ballast.name" . }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{ merge (include "ballast.labels" . | fromYaml) .Values.serviceMonitor.labels | toJson }}
spec:
  selector:
    matchLabels: {{ include "ballast.labels" . }}
  endpoints:
  - port: metrics
    interval: {{ .Values.serviceMonitor.interval }}
    # Keeps each autoscaler's namespace label instead of the pod's.
    honorLabels: true
{{- end }}
