import * as sail from "pulumi-sail";

const cluster = new sail.Cluster("main", { local: {} }); // or: eks: { clusterName: "data" }, teams: ["data-eng"]
const etl = new sail.ComputeProfile("etl", { clusterId: cluster.id, env: { TZ: "UTC" } });

export const sparkRemote = etl.sparkRemote; // SPARK_REMOTE for any PySpark job
