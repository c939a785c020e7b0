{{- $namespace := include "hermes.sandboxes" . }}
{{- if .Values.sandboxes.createNamespace }}
apiVersion: v1
kind: Namespace
metadata:
  name: {{ $namespace }}
  labels:
    pod-security.kubernetes.io/enforce: restricted
  annotations:
    # It holds the sandboxes' volumes.
    helm.sh/resource-policy: keep
---
{{- end }}
# With this in place, the gateway needs no right to make policies, and so cannot make one that allows something.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ .Release.Name }}-isolated
  namespace: {{ $namespace }}
spec:
  podSelector:
    matchLabels:
      hermes.network: isolated
  policyTypes: [Ingress, Egress]
{{- with .Values.sandboxes.quota }}
---
apiVersion: v1
kind: ResourceQuota
metadata:
  name: {{ $.Release.Name }}
  namespace: {{ $namespace }}
spec:
  hard: {{- toYaml . | nindent 4 }}
{{- end }}
