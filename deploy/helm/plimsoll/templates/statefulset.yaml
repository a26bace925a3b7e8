{{- range $flag := list "clickhouse" "database" "secret-key" }}
{{- if and (gt (int $.Values.replicas) 1) (not (get ($.Values.secrets | default dict) $flag)) }}
{{- fail (printf "several replicas need secrets.%s, or they would not work as one" $flag) }}
{{- end }}
{{- end }}
{{- $scheme := empty (get .Values.settings "tls-cert") | ternary "HTTP" "HTTPS" -}}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ include "plimsoll.name" . }}
  labels: {{- include "plimsoll.labels" . | nindent 4 }}
spec:
  serviceName: {{ include "plimsoll.name" . }}-nodes
  replicas: {{ .Values.replicas }}
  podManagementPolicy: Parallel
  minReadySeconds: 10
  selector:
    matchLabels: {{- include "plimsoll.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "plimsoll.labels" . | nindent 8 }}
      annotations:
        checksum/settings: {{ include (print .Template.BasePath "/configmap.yaml") . | sha256sum | quote }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      # 5 seconds of preStop, 22 for requests in flight, the drain, and 18 for the rest.
      terminationGracePeriodSeconds: {{ add 45 .Values.drainSeconds }}
      # The variables of services whose names begin with plimsoll would be taken for settings.
      enableServiceLinks: false
      automountServiceAccountToken: false
      {{- with .Values.serviceAccountName }}
      serviceAccountName: {{ . }}
      {{- end }}
      imagePullSecrets: {{- toYaml .Values.imagePullSecrets | nindent 8 }}
      nodeSelector: {{- toYaml .Values.nodeSelector | nindent 8 }}
      tolerations: {{- toYaml .Values.tolerations | nindent 8 }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "plimsoll.selector" . | nindent 14 }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: plimsoll
          image: {{ required "set image to one built from deploy/Dockerfile" .Values.image | quote }}
          args: [serve, --config, /etc/plimsoll/plimsoll.yaml]
          env:
            {{- range $flag, $reference := .Values.secrets }}
            {{- if $reference }}
            - name: PLIMSOLL_{{ upper $flag | replace "-" "_" }}
              valueFrom:
                secretKeyRef: {{- toYaml $reference | nindent 18 }}
            {{- end }}
            {{- end }}
          ports:
            - { name: http, containerPort: 4318 }
            - { name: grpc, containerPort: 4317 }
          # A start reads through the spool before it answers.
          startupProbe:
            httpGet: { path: /healthz, port: http, scheme: {{ $scheme }} }
            periodSeconds: 2
            failureThreshold: 900
          livenessProbe:
            httpGet: { path: /healthz, port: http, scheme: {{ $scheme }} }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: http, scheme: {{ $scheme }} }
            periodSeconds: 5
            timeoutSeconds: 3
          lifecycle:
            # Requests keep coming until every proxy has heard that the pod is leaving.
            preStop:
              exec: { command: [sleep, "5"] }
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /var/lib/plimsoll }
            - { name: settings, mountPath: /etc/plimsoll }
            {{- with .Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - name: settings
          configMap: { name: {{ include "plimsoll.name" . }} }
        {{- with .Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
  # They outlive their pods, since a spool may hold rows that were acknowledged and are nowhere else.
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.volume.storageClass }}
        storageClassName: {{ . }}
        {{- end }}
        resources:
          requests: { storage: {{ .Values.volume.size }} }
