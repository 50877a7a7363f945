# yaml-language-server: $schema=../node_modules/pulumi-sail/catalogue.schema.json
x-standard: &standard
  executionMode: cluster
  driver: { instanceType: c8g.2xlarge }
  worker: { instanceType: r8g.4xlarge, maxNodes: 4 }
  maxRuntimes: 5
  whenActive: drain

targets:
  events:
    uri: s3://acme-lake/events
  reports:
    uri: s3://acme-lake/reports
    access: [read, write]
  payroll:
    uri: s3://acme-lake/payroll

secrets:
  crm-token:
    config: crmToken

profiles:
  etl:
    <<: *standard
    libraries:
      pypi: [httpx==0.28.1]
    env:
      TZ: UTC
      CRM_TOKEN: { secret: crm-token }
    dataTargets: [events, reports]
    automaticRestarts: 2
  finance:
    <<: *standard
    dataTargets: [payroll, { id: reports, access: [read] }]
    maxRuntimes: 2

jobs:
  daily:
    profile: etl
    script: ../jobs/daily.py
    args: [s3://acme-lake/events, s3://acme-lake/reports/daily]
    timeout: 2h
