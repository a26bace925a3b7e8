# Built from deploy/Dockerfile, with its tag. It is required.
image: ""
imagePullSecrets: []

# More than one needs the secrets clickhouse, database and secret-key.
replicas: 2

# Settings whose values are in Secrets, by the names of their flags. Null takes one out.
secrets:
  clickhouse: { name: plimsoll, key: clickhouse }
  database: { name: plimsoll, key: database }
  secret-key: { name: plimsoll, key: secret-key }
  admin-token: { name: plimsoll, key: admin-token }
  ingest-key: { name: plimsoll, key: ingest-key }

# Any other flags of plimsoll serve, such as public-url and trusted-proxies.
settings:
  spool-size: 8GiB

# How long a node that is stopping goes on loading its spool. The pod's grace period follows from it.
drainSeconds: 60

# Each node's own. It holds the spool, which may pass spool-size by an eighth and 1 GiB, and exports.
volume:
  size: 30Gi
  storageClass: ""

resources:
  requests: { cpu: "1", memory: 2Gi }
  limits: { memory: 4Gi }

service:
  type: ClusterIP
  annotations: {}

networkPolicy:
  enabled: true
  # Who may reach ports 4318 and 4317: by default the pods of this namespace. Add your ingress controller's and your senders'.
  from:
    - podSelector: {}
  # What the nodes may reach besides DNS and each other. Narrow it with "to", and add the ports of Kafka or of plain HTTP.
  egress:
    - ports:
        - port: 5432 # PostgreSQL
        - port: 9000 # ClickHouse
        - port: 9440 # ClickHouse with TLS
        - port: 443 # S3, single sign-on, webhooks and LLM providers
        - port: 465 # mail
        - port: 587 # mail

# One that exists, such as for s3-role.
serviceAccountName: ""
podAnnotations: {}
nodeSelector: {}
tolerations: []
# For files that settings name, such as tls-cert.
extraVolumes: []
extraVolumeMounts: []
