config:
  aws:region: us-east-1
  platform:catalogue: catalogues/dev.yaml
  platform:cluster:
    eks:
      clusterName: data-dev
    teams: [data-eng, analysts]
    consolidationDelay: 1m
