{{- define "hermes.selector" -}}
app.kubernetes.io/name: hermes
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "hermes.sandboxes" -}}
{{- $name := .Values.sandboxes.namespace | default (printf "%s-sandboxes" .Release.Name) }}
{{- if eq $name .Release.Namespace }}
{{- fail "sandboxes.namespace cannot be the release's own: its role could then read the profiles' Secrets. Name another." }}
{{- end }}
{{- $name }}
{{- end }}

{{/* Where a profile's files are mounted, below /run/secrets/hermes. Takes the name, the profile and the root. */}}
{{- define "hermes.folder" -}}
{{- $name := index . 0 }}{{ $profile := index . 1 }}{{ $replicas := int (index . 2).Values.replicas }}
{{- if eq $name "default" }}
{{- if hasKey $profile "replica" }}{{ fail "profiles.default is on every replica. Remove its `replica`." }}{{ end -}}
default
{{- else }}
{{- if and (gt $replicas 1) (not (hasKey $profile "replica")) }}
{{- fail (printf "profiles.%s needs a `replica`, from 0 to %d." $name (sub $replicas 1)) }}
{{- end }}
{{- if ge (int $profile.replica) $replicas }}
{{- fail (printf "profiles.%s.replica is %d, but the last replica is %d. Lower it, or raise `replicas`." $name (int $profile.replica) (sub $replicas 1)) }}
{{- end }}
{{- printf "%d/%s" (int $profile.replica) $name }}
{{- end }}
{{- end }}
