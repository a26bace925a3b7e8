apiVersion: v1
kind: Service
metadata:
  name: {{ include "plimsoll.name" . }}
  labels: {{- include "plimsoll.labels" . | nindent 4 }}
  annotations: {{- toYaml .Values.service.annotations | nindent 4 }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "plimsoll.selector" . | nindent 4 }}
  ports:
    - { name: http, port: 4318, targetPort: http }
    - { name: grpc, port: 4317, targetPort: grpc }
---
# Names each node, also while its spool is full.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "plimsoll.name" . }}-nodes
  labels: {{- include "plimsoll.labels" . | nindent 4 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {{- include "plimsoll.selector" . | nindent 4 }}
  ports:
    - { name: http, port: 4318, targetPort: http }
