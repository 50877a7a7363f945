import * as sail from "pulumi-sail";

const cluster = new sail.Cluster("main", { local: {} });
const lake = new sail.DataTarget("lake", { clusterId: cluster.id, uri: "./lake", access: ["read", "write"] });
const etl = new sail.ComputeProfile("etl", {
  clusterId: cluster.id,
  dataTargets: [lake.id],
  catalogs: [{ type: "memory", name: "dev_catalog" }],
  idleTimeout: "2m",
});

export const jobs = sail.jobOutputs({ profiles: [etl], targets: [lake] });
