name: sail-yaml
runtime: yaml
resources:
  main:
    type: sail:Cluster
    properties:
      local: {}
  etl:
    type: sail:ComputeProfile
    properties:
      clusterId: ${main.id}
      env:
        TZ: UTC
outputs:
  sparkRemote: ${etl.sparkRemote}
