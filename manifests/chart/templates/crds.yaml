{{- /* Not in crds/, which Helm never upgrades. Kept on uninstall, so that Autoscalers are not deleted. */}}
{{- if not .Values.shadow }}
{{- range .Files.Glob "definitions/*.yaml" }}
{{- $kept := dict "metadata" (dict "annotations" (dict "helm.sh/resource-policy" "keep")) }}
---
{{ merge (toString . | fromYaml) $kept | toYaml }}
{{- end }}
{{- end }}
