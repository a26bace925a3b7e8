{{- range $flag := list "data" "listen" "grpc-listen" "drain-timeout" }}
{{- if hasKey $.Values.settings $flag }}
{{- fail (printf "settings.%s is set by the chart" $flag) }}
{{- end }}
{{- end -}}
# A file, since the server refuses a misspelt key, and would not notice a misspelt variable.
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "plimsoll.name" . }}
  labels: {{- include "plimsoll.labels" . | nindent 4 }}
data:
  plimsoll.yaml: |
    {{- merge (dict "drain-timeout" (printf "%ds" (int .Values.drainSeconds))) .Values.settings | toYaml | nindent 4 }}
