# Two Plimsoll nodes behind a load balancer, on PostgreSQL and two ClickHouse shards of two replicas.
# The secrets come from the file .env; docs/deploy.md shows how to make it.
name: plimsoll

x-keeper: &keeper
  image: clickhouse/clickhouse-keeper:26.7
  restart: unless-stopped
  configs:
    - { source: keeper, target: /etc/clickhouse-keeper/keeper_config.xml }

x-clickhouse: &clickhouse
  image: clickhouse/clickhouse-server:26.7
  restart: unless-stopped
  stop_grace_period: 60s
  depends_on: [keeper-1, keeper-2, keeper-3]
  cap_add: [SYS_NICE]
  ulimits:
    nofile: 262144
  environment:
    # The image makes this account in place of the default one. Plimsoll uses it to make its others.
    CLICKHOUSE_USER: plimsoll
    CLICKHOUSE_PASSWORD: ${CLICKHOUSE_PASSWORD:?see docs/deploy.md}
    CLICKHOUSE_DEFAULT_ACCESS_MANAGEMENT: 1
    CLUSTER_SECRET: ${CLUSTER_SECRET:?see docs/deploy.md}
  configs:
    - { source: clickhouse, target: /etc/clickhouse-server/config.d/cluster.xml }
  healthcheck:
    test: [CMD, clickhouse-client, --query, "SELECT count() FROM system.zookeeper WHERE path = '/'"]
    interval: 5s
    start_period: 5m

x-plimsoll: &plimsoll
  build:
    context: ../..
    dockerfile: deploy/Dockerfile
  restart: unless-stopped
  # Requests in flight, and then the spool, get 20 seconds each.
  stop_grace_period: 60s
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  depends_on:
    postgres: { condition: service_healthy }
    clickhouse-1a: { condition: service_healthy }
    clickhouse-1b: { condition: service_healthy }
    clickhouse-2a: { condition: service_healthy }
    clickhouse-2b: { condition: service_healthy }
  environment:
    PLIMSOLL_CLICKHOUSE: clickhouse://plimsoll:${CLICKHOUSE_PASSWORD:?}@clickhouse-1a,clickhouse-1b,clickhouse-2a,clickhouse-2b/plimsoll?cluster=main
    PLIMSOLL_DATABASE: postgres://plimsoll:${POSTGRES_PASSWORD:?}@postgres/plimsoll?sslmode=disable
    PLIMSOLL_SECRET_KEY: ${SECRET_KEY:?see docs/deploy.md}
    PLIMSOLL_ADMIN_TOKEN: ${ADMIN_TOKEN:?see docs/deploy.md}
    PLIMSOLL_INGEST_KEY: ${INGEST_KEY:?see docs/deploy.md}
    PLIMSOLL_PUBLIC_URL: ${PUBLIC_URL:-http://localhost:4318}
    # Wherever Docker puts the network. The nodes publish no port, so senders come only through the balancer.
    PLIMSOLL_TRUSTED_PROXIES: 10.0.0.0/8,172.16.0.0/12,192.168.0.0/16

services:
  balancer:
    image: haproxy:3.2
    restart: unless-stopped
    depends_on: [plimsoll-1, plimsoll-2]
    configs:
      - { source: balancer, target: /usr/local/etc/haproxy/haproxy.cfg }
    ports:
      - ${BIND_ADDRESS:-127.0.0.1}:4317:4317
      - ${BIND_ADDRESS:-127.0.0.1}:4318:4318

  plimsoll-1:
    <<: *plimsoll
    hostname: plimsoll-1
    volumes: ["plimsoll-1:/var/lib/plimsoll"]
  plimsoll-2:
    <<: *plimsoll
    hostname: plimsoll-2
    volumes: ["plimsoll-2:/var/lib/plimsoll"]

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: plimsoll
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?see docs/deploy.md}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, plimsoll]
      interval: 5s
      start_period: 1m

  # Replicas fetch parts from each other by hostname.
  clickhouse-1a:
    <<: *clickhouse
    hostname: clickhouse-1a
    volumes: ["clickhouse-1a:/var/lib/clickhouse"]
  clickhouse-1b:
    <<: *clickhouse
    hostname: clickhouse-1b
    volumes: ["clickhouse-1b:/var/lib/clickhouse"]
  clickhouse-2a:
    <<: *clickhouse
    hostname: clickhouse-2a
    volumes: ["clickhouse-2a:/var/lib/clickhouse"]
  clickhouse-2b:
    <<: *clickhouse
    hostname: clickhouse-2b
    volumes: ["clickhouse-2b:/var/lib/clickhouse"]

  keeper-1:
    <<: *keeper
    environment: { KEEPER_ID: 1, KEEPER_CONFIG: /etc/clickhouse-keeper/keeper_config.xml }
    volumes: ["keeper-1:/var/lib/clickhouse"]
  keeper-2:
    <<: *keeper
    environment: { KEEPER_ID: 2, KEEPER_CONFIG: /etc/clickhouse-keeper/keeper_config.xml }
    volumes: ["keeper-2:/var/lib/clickhouse"]
  keeper-3:
    <<: *keeper
    environment: { KEEPER_ID: 3, KEEPER_CONFIG: /etc/clickhouse-keeper/keeper_config.xml }
    volumes: ["keeper-3:/var/lib/clickhouse"]

configs:
  balancer: { file: haproxy.cfg }
  clickhouse: { file: clickhouse.xml }
  keeper: { file: keeper.xml }

volumes:
  plimsoll-1:
  plimsoll-2:
  postgres:
  clickhouse-1a:
  clickhouse-1b:
  clickhouse-2a:
  clickhouse-2b:
  keeper-1:
  keeper-2:
  keeper-3:
