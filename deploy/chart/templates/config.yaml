{{- $fixed := dict
  "terminal" (dict "backend" "kubernetes" "kubernetes_namespace" (include "hermes.sandboxes" .))
  "gateway" (dict "multiplex_profiles" true)
  "agent" (dict "restart_drain_timeout" (int .Values.drainSeconds)) }}
{{- range $section, $keys := $fixed }}
{{- range $key, $_ := $keys }}
{{- if hasKey (get $.Values.policy $section | default dict) $key }}
{{- fail (printf "The chart sets policy.%s.%s itself. Remove it." $section $key) }}
{{- end }}
{{- end }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-policy
  labels: {{- include "hermes.selector" . | nindent 4 }}
data:
  config.yaml: {{ mergeOverwrite (deepCopy .Values.policy) $fixed | toYaml | quote }}
  .env: |
    API_SERVER_HOST=0.0.0.0
    API_SERVER_PORT=8642
    WEBHOOK_HOST=0.0.0.0
    WEBHOOK_PORT=8644
    WHATSAPP_CLOUD_WEBHOOK_HOST=0.0.0.0
    WHATSAPP_CLOUD_WEBHOOK_PORT=8090
  enforce: ""
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-profiles
  labels: {{- include "hermes.selector" . | nindent 4 }}
data:
  {{- range $name, $profile := .Values.profiles }}
  {{ $name }}.yaml: {{ $profile.config | default dict | toYaml | quote }}
  {{- end }}
