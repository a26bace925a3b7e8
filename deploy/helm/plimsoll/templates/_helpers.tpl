{{- define "plimsoll.name" -}}
{{ contains "plimsoll" .Release.Name | ternary .Release.Name (print .Release.Name "-plimsoll") | trunc 50 | trimSuffix "-" }}
{{- end }}

{{- define "plimsoll.selector" -}}
app.kubernetes.io/name: plimsoll
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "plimsoll.labels" -}}
{{ include "plimsoll.selector" . }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}
