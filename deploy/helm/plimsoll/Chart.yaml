apiVersion: v2
name: plimsoll
description: Plimsoll's nodes, in front of a ClickHouse and a PostgreSQL of your own
version: 0.1.0
kubeVersion: ">=1.25.0-0"
