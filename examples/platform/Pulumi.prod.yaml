config:
  aws:region: us-east-1
  platform:catalogue: catalogues/prod.yaml
  platform:cluster:
    eks:
      clusterName: data
    teams: [data-eng]
