# The exporter's defaults and schema, but for larger and fewer inserts, which ClickHouse prefers.
receivers:
  otlp:
    protocols:
      http:
        endpoint: ${env:LISTEN}
exporters:
  clickhouse:
    endpoint: tcp://${env:CLICKHOUSE}
    username: ${env:ACCOUNT}
    password: "${env:PASSWORD}"
    database: otel
    # An insert that timed out would be sent again and stored twice.
    timeout: 2m
    sending_queue:
      num_consumers: 2
      queue_size: 200
      block_on_overflow: true
      batch:
        sizer: items
        min_size: 50000
        flush_timeout: 1s
service:
  telemetry:
    metrics:
      level: none
  pipelines:
    SIGNAL:
      receivers: [otlp]
      exporters: [clickhouse]
