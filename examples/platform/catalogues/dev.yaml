# yaml-language-server: $schema=../node_modules/pulumi-sail/catalogue.schema.json
targets:
  events:
    uri: s3://acme-lake-dev/events
  reports:
    uri: s3://acme-lake-dev/reports
    access: [read, write]

secrets:
  crm-token:
    config: crmToken

profiles:
  etl:
    libraries:
      pypi: [httpx==0.28.1]
    env:
      TZ: UTC
      CRM_TOKEN: { secret: crm-token }
    dataTargets: [events, reports]
    maxDuration: 2h
    maxRuntimes: 3
  adhoc:
    dataTargets: [events]
    maxRuntimes: 5

jobs:
  daily:
    profile: etl
    script: ../jobs/daily.py
    args: [s3://acme-lake-dev/events, s3://acme-lake-dev/reports/daily]
