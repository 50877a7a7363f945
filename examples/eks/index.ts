import * as sail from "pulumi-sail";

const cluster = new sail.Cluster("main", {
  eks: { clusterName: "data", region: "us-east-1" },
  managementNodes: { nodeGroup: "management", min: 1, desired: 2, max: 3 },
  teams: ["data-eng"],
});
const lake = new sail.DataTarget("lake", {
  clusterId: cluster.id,
  uri: "s3://acme-lake/events",
  access: ["read", "write"],
});
const etl = new sail.ComputeProfile("etl-large", {
  clusterId: cluster.id,
  executionMode: "cluster",
  driver: { instanceType: "c8g.2xlarge", volume: { sizeGiB: 100 } },
  worker: { instanceType: "r8g.4xlarge", maxNodes: 4, volume: { type: "io2", sizeGiB: 500, iops: 8000 } },
  libraries: { pypi: ["httpx==0.28.1"] },
  env: { TZ: "UTC" },
  dataTargets: [lake.id],
});

export const sparkRemote = etl.sparkRemote;
