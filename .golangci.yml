version: "2"

linters:
  enable: [depguard, errorlint, gocritic, misspell, revive, unconvert, unparam]
  settings:
    misspell:
      ignore-rules: [serch]
    depguard:
      # Imports run one way, from app down to event. docs/architecture.md has the layers.
      rules:
        driver:
          files: ["!**/internal/clickhouse/**", "!**/bench/**"]
          deny:
            - { pkg: github.com/ClickHouse, desc: only internal/clickhouse talks to ClickHouse }
        records:
          files: ["**/internal/event/**", "**/internal/skeleton/**", "!$test", "!**/*test/**"]
          list-mode: strict
          allow: [$gostd]
        storage:
          files: ["**/internal/schema/**", "**/internal/clickhouse/**", "**/internal/engine/**", "**/internal/redact/**", "**/internal/patterns/**", "**/internal/dates/**", "**/internal/decimal/**", "**/internal/clock/**", "**/internal/operation/**", "**/internal/opaque/**", "**/internal/grouping/**", "**/internal/stacktrace/**", "**/internal/dialect/**", "**/internal/genai/**", "**/internal/pricing/**", "**/internal/outbound/**", "**/internal/yamlfile/**", "**/internal/bucket/**", "!$test", "!**/*test/**"]
          list-mode: lax
          deny:
            - { pkg: github.com/plimsoll/plimsoll/internal, desc: it may import only the layers below it }
          allow:
            - github.com/plimsoll/plimsoll/internal/event
            - github.com/plimsoll/plimsoll/internal/skeleton
            - github.com/plimsoll/plimsoll/internal/schema
            - github.com/plimsoll/plimsoll/internal/clickhouse
            - github.com/plimsoll/plimsoll/internal/engine
            - github.com/plimsoll/plimsoll/internal/redact
            - github.com/plimsoll/plimsoll/internal/patterns
            - github.com/plimsoll/plimsoll/internal/dates
            - github.com/plimsoll/plimsoll/internal/decimal
            - github.com/plimsoll/plimsoll/internal/clock
            - github.com/plimsoll/plimsoll/internal/operation
            - github.com/plimsoll/plimsoll/internal/opaque
            - github.com/plimsoll/plimsoll/internal/grouping
            - github.com/plimsoll/plimsoll/internal/stacktrace
            - github.com/plimsoll/plimsoll/internal/dialect
            - github.com/plimsoll/plimsoll/internal/genai
            - github.com/plimsoll/plimsoll/internal/pricing
            - github.com/plimsoll/plimsoll/internal/outbound
            - github.com/plimsoll/plimsoll/internal/bucket
        stores:
          files: ["**/internal/query/**", "**/internal/spool/**", "**/internal/control/**", "**/internal/attributes/**", "!$test", "!**/*test/**"]
          list-mode: lax
          deny:
            - { pkg: github.com/plimsoll/plimsoll/internal, desc: it may import only the layers below it }
          allow:
            - github.com/plimsoll/plimsoll/internal/event
            - github.com/plimsoll/plimsoll/internal/skeleton
            - github.com/plimsoll/plimsoll/internal/schema
            - github.com/plimsoll/plimsoll/internal/clickhouse
            - github.com/plimsoll/plimsoll/internal/engine
            - github.com/plimsoll/plimsoll/internal/redact
            - github.com/plimsoll/plimsoll/internal/patterns
            - github.com/plimsoll/plimsoll/internal/dates
            - github.com/plimsoll/plimsoll/internal/decimal
            - github.com/plimsoll/plimsoll/internal/clock
            - github.com/plimsoll/plimsoll/internal/operation
            - github.com/plimsoll/plimsoll/internal/opaque
            - github.com/plimsoll/plimsoll/internal/grouping
            - github.com/plimsoll/plimsoll/internal/stacktrace
            - github.com/plimsoll/plimsoll/internal/dialect
            - github.com/plimsoll/plimsoll/internal/genai
            - github.com/plimsoll/plimsoll/internal/pricing
            - github.com/plimsoll/plimsoll/internal/outbound
            - github.com/plimsoll/plimsoll/internal/bucket
            - github.com/plimsoll/plimsoll/internal/query
            - github.com/plimsoll/plimsoll/internal/spool
            - github.com/plimsoll/plimsoll/internal/control
            - github.com/plimsoll/plimsoll/internal/attributes
        services:
          files: ["**/internal/api/**", "**/internal/load/**", "**/internal/explore/**", "**/internal/jobs/**", "**/internal/nodes/**", "**/internal/limits/**", "!$test", "!**/*test/**"]
          list-mode: lax
          deny:
            - { pkg: github.com/plimsoll/plimsoll/internal, desc: it may import only the layers below it }
          allow:
            - github.com/plimsoll/plimsoll/internal/event
            - github.com/plimsoll/plimsoll/internal/skeleton
            - github.com/plimsoll/plimsoll/internal/schema
            - github.com/plimsoll/plimsoll/internal/clickhouse
            - github.com/plimsoll/plimsoll/internal/engine
            - github.com/plimsoll/plimsoll/internal/redact
            - github.com/plimsoll/plimsoll/internal/patterns
            - github.com/plimsoll/plimsoll/internal/dates
            - github.com/plimsoll/plimsoll/internal/decimal
            - github.com/plimsoll/plimsoll/internal/clock
            - github.com/plimsoll/plimsoll/internal/operation
            - github.com/plimsoll/plimsoll/internal/opaque
            - github.com/plimsoll/plimsoll/internal/grouping
            - github.com/plimsoll/plimsoll/internal/stacktrace
            - github.com/plimsoll/plimsoll/internal/dialect
            - github.com/plimsoll/plimsoll/internal/genai
            - github.com/plimsoll/plimsoll/internal/pricing
            - github.com/plimsoll/plimsoll/internal/outbound
            - github.com/plimsoll/plimsoll/internal/bucket
            - github.com/plimsoll/plimsoll/internal/query
            - github.com/plimsoll/plimsoll/internal/spool
            - github.com/plimsoll/plimsoll/internal/control
            - github.com/plimsoll/plimsoll/internal/attributes
            - github.com/plimsoll/plimsoll/internal/api
            - github.com/plimsoll/plimsoll/internal/load
            - github.com/plimsoll/plimsoll/internal/explore
            - github.com/plimsoll/plimsoll/internal/jobs
            - github.com/plimsoll/plimsoll/internal/nodes
            - github.com/plimsoll/plimsoll/internal/limits
        features:
          files: ["**/internal/accounts/**", "**/internal/metrics/**", "**/internal/promapi/**", "**/internal/alerts/**", "**/internal/channels/**", "**/internal/dashboards/**", "**/internal/sqlconsole/**", "**/internal/mcp/**", "**/internal/demo/**", "**/internal/searches/**", "**/internal/sourcemaps/**", "**/internal/pipelines/**", "**/internal/intake/**", "**/internal/logs/**", "**/internal/traces/**", "**/internal/issues/**", "**/internal/llm/**", "**/internal/llmproxy/**", "**/internal/activity/**", "**/internal/customers/**", "**/internal/budgets/**", "**/internal/prices/**", "**/internal/services/**", "**/internal/projects/**", "**/internal/health/**", "**/internal/lifecycle/**", "**/internal/tiers/**", "**/internal/erasure/**", "**/internal/backup/**", "**/internal/moving/**", "**/internal/doctor/**", "**/internal/usage/**", "**/internal/exports/**", "**/internal/rollups/**", "!$test", "!**/*test/**"]
          list-mode: lax
          deny:
            - { pkg: github.com/plimsoll/plimsoll/internal, desc: it may import only the layers below it }
          allow:
            - github.com/plimsoll/plimsoll/internal/event
            - github.com/plimsoll/plimsoll/internal/skeleton
            - github.com/plimsoll/plimsoll/internal/schema
            - github.com/plimsoll/plimsoll/internal/clickhouse
            - github.com/plimsoll/plimsoll/internal/engine
            - github.com/plimsoll/plimsoll/internal/redact
            - github.com/plimsoll/plimsoll/internal/patterns
            - github.com/plimsoll/plimsoll/internal/dates
            - github.com/plimsoll/plimsoll/internal/decimal
            - github.com/plimsoll/plimsoll/internal/clock
            - github.com/plimsoll/plimsoll/internal/operation
            - github.com/plimsoll/plimsoll/internal/opaque
            - github.com/plimsoll/plimsoll/internal/grouping
            - github.com/plimsoll/plimsoll/internal/stacktrace
            - github.com/plimsoll/plimsoll/internal/dialect
            - github.com/plimsoll/plimsoll/internal/genai
            - github.com/plimsoll/plimsoll/internal/pricing
            - github.com/plimsoll/plimsoll/internal/outbound
            - github.com/plimsoll/plimsoll/internal/bucket
            - github.com/plimsoll/plimsoll/internal/query
            - github.com/plimsoll/plimsoll/internal/spool
            - github.com/plimsoll/plimsoll/internal/control
            - github.com/plimsoll/plimsoll/internal/attributes
            - github.com/plimsoll/plimsoll/internal/api
            - github.com/plimsoll/plimsoll/internal/load
            - github.com/plimsoll/plimsoll/internal/explore
            - github.com/plimsoll/plimsoll/internal/jobs
            - github.com/plimsoll/plimsoll/internal/nodes
            - github.com/plimsoll/plimsoll/internal/limits
            - github.com/plimsoll/plimsoll/internal/intake
            - github.com/plimsoll/plimsoll/internal/accounts/
            - github.com/plimsoll/plimsoll/internal/traces/
  exclusions:
    generated: lax
    rules:
      - { path: internal/traces/jaeger/, linters: [depguard], text: "internal/traces' is not allowed" } # it is a part of that feature

formatters:
  enable: [gofmt, goimports]
