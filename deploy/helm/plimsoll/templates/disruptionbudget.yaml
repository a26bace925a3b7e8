apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "plimsoll.name" . }}
  labels: {{- include "plimsoll.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- include "plimsoll.selector" . | nindent 6 }}
