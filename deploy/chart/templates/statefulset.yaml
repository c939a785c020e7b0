apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "hermes.selector" . | nindent 4 }}
spec:
  serviceName: {{ .Release.Name }}
  replicas: {{ .Values.replicas }}
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{- include "hermes.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "hermes.selector" . | nindent 8 }}
    spec:
      serviceAccountName: {{ .Release.Name }}
      # A Service named after a platform would set variables such as WEBHOOK_PORT.
      enableServiceLinks: false
      # After the drain, the gateway still ends what is left, and releases its sandboxes.
      terminationGracePeriodSeconds: {{ add .Values.drainSeconds 30 }}
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "hermes.selector" . | nindent 14 }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: gateway
          image: {{ required "Set `image` to one that you built from deploy/Dockerfile." .Values.image | quote }}
          args:
            - sh
            - -c
            - |
              {{- .Files.Get "files/start.sh" | nindent 14 }}
          env:
            - {name: HERMES_HOME, value: /data/hermes}
            - {name: HERMES_SUPERVISED_CHILD, value: "1"}
            - {name: HEALTH_PORT, value: "8640"}
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
            {{- range .Values.env }}
            - {{ toJson . }}
            {{- end }}
          ports:
            - {name: health, containerPort: 8640}
          startupProbe:
            httpGet: {path: /ready, port: health}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 150
          readinessProbe:
            httpGet: {path: /ready, port: health}
            periodSeconds: 5
            timeoutSeconds: 5
          # A busy gateway can stall for seconds, and a restart would cut off its turns.
          livenessProbe:
            httpGet: {path: /live, port: health}
            periodSeconds: 20
            timeoutSeconds: 15
            failureThreshold: 6
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
            - {name: policy, mountPath: /etc/hermes, readOnly: true}
            - {name: profiles, mountPath: /run/secrets/hermes, readOnly: true}
      volumes:
        - {name: tmp, emptyDir: {}}
        - {name: policy, configMap: {name: {{ .Release.Name }}-policy}}
        - name: profiles
          projected:
            defaultMode: 0440
            sources:
              - configMap:
                  name: {{ .Release.Name }}-profiles
                  items:
                    {{- range $name, $profile := .Values.profiles }}
                    - {key: {{ $name }}.yaml, path: {{ include "hermes.folder" (list $name $profile $) }}/config.yaml}
                    {{- end }}
              {{- range $name, $profile := .Values.profiles }}
              {{- with $profile.secret }}
              - secret:
                  name: {{ quote . }}
                  items:
                    - {key: .env, path: {{ include "hermes.folder" (list $name $profile $) }}/.env}
              {{- end }}
              {{- end }}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.persistence.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests:
            storage: {{ .Values.persistence.size | quote }}
