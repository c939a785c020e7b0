apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "hermes.selector" . | nindent 4 }}
spec:
  clusterIP: None
  selector: {{- include "hermes.selector" . | nindent 4 }}
{{- range $replica := until (int .Values.replicas) }}
---
# A profile is on one replica alone, so each has a Service of its own.
apiVersion: v1
kind: Service
metadata:
  name: {{ $.Release.Name }}-{{ $replica }}
  labels: {{- include "hermes.selector" $ | nindent 4 }}
spec:
  selector:
    statefulset.kubernetes.io/pod-name: {{ $.Release.Name }}-{{ $replica }}
  ports:
    - {name: api, port: 8642}
    - {name: webhook, port: 8644}
    - {name: whatsapp, port: 8090}
{{- end }}
