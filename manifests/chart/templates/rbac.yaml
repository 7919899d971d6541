{{- /* The roles are the plain files in rbac/. Shadow mode gets their read-only verbs. */}}
{{- $shadow := .Values.shadow }}
{{- $files := list "autoscaling" }}
{{- if not $shadow }}{{ $files = concat $files (list "lease" "users") }}{{ end }}
{{- if and .Values.flowSchemas (not $shadow) }}{{ $files = append $files "flow-schemas" }}{{ end }}
{{- if and .Values.nativeHpa (not $shadow) }}{{ $files = append $files "native-hpa" }}{{ end }}
{{- if or (ne .Values.rebalance "off") (and .Values.spreads (not $shadow)) }}
  {{- $files = append $files "placement" }}
{{- end }}
{{- if eq .Values.rebalance "evict" }}
  {{- if $shadow }}{{ fail "a shadow cannot evict: set rebalance=report" }}{{ end }}
  {{- $files = append $files "rebalancer" }}
{{- end }}

{{- $reads := list }}
{{- range $files }}
  {{- $text := $.Files.Get (printf "rbac/%s.yaml" .) }}
  {{- if not $text }}{{ fail "the chart's link to manifests/rbac is broken: copy it with cp -L" }}{{ end }}
  {{- if $shadow }}
    {{- range (splitList "\n---\n" $text | first | fromYaml).rules }}
      {{- $verbs := list }}
      {{- range .verbs }}{{ if has . (list "get" "list" "watch") }}{{ $verbs = append $verbs . }}{{ end }}{{ end }}
      {{- if $verbs }}{{ $reads = append $reads (set . "verbs" $verbs) }}{{ end }}
    {{- end }}
  {{- else }}
---
{{ replace "ballast-system" (quote $.Release.Namespace) $text }}
  {{- end }}
{{- end }}
{{- if $shadow }}
  {{- include "ballast.clusterRole" (dict "root" . "name" "ballast-shadow" "rules" $reads) }}
{{- end }}

{{- with .Values.customTargets }}
  {{- $rules := list }}
  {{- range . }}
    {{- $rules = append $rules (dict "apiGroups" (list .apiGroup) "resources" (list .resource) "verbs" (list "list" "watch")) }}
  {{- end }}
  {{- include "ballast.clusterRole" (dict "root" $ "name" (print (include "ballast.name" $) "-targets") "rules" $rules) }}
{{- end }}
