# yaml-language-server: $schema=node_modules/pulumi-sail/catalogue.schema.json
x-standard: &standard
  idleTimeout: 10m
  env: &env
    TZ: UTC

targets:
  lake:
    uri: ./lake
    access: [read, write]

secrets:
  api-key:
    config: apiKey # pulumi config set --secret apiKey

profiles:
  adhoc:
    <<: *standard
    dataTargets: [{ id: lake, access: [read] }]
  etl:
    <<: *standard
    executionMode: cluster
    worker: { instanceType: r8g.4xlarge, maxNodes: 4 }
    dataTargets: [lake]
    env:
      <<: *env
      API_KEY: { secret: api-key }
      API_VERSION: 1.10

jobs:
  answer:
    profile: etl
    sql: SELECT 6 * 7 AS answer
