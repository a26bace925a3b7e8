{{- if .Values.networkPolicy.enabled -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "plimsoll.name" . }}
  labels: {{- include "plimsoll.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "plimsoll.selector" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {{- include "plimsoll.selector" . | nindent 14 }}
        {{- with .Values.networkPolicy.from }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      ports:
        - port: 4318
        - port: 4317
  egress:
    - to:
        - podSelector:
            matchLabels: {{- include "plimsoll.selector" . | nindent 14 }}
      ports:
        - port: 4318
    - ports:
        - { port: 53, protocol: UDP }
        - { port: 53, protocol: TCP }
    {{- with .Values.networkPolicy.egress }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
{{- end }}
