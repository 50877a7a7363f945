import * as sail from "pulumi-sail";

const cluster = new sail.Cluster("main", { local: {} });
const salt = new sail.Secret("salt", { clusterId: cluster.id, value: "use-config.requireSecret-here" });
const etl = new sail.ComputeProfile("etl", { clusterId: cluster.id, env: { SALT: { secret: salt.id } } });

const mask = new sail.Job("mask", {
  clusterId: cluster.id,
  profileId: etl.id,
  script: "./mask.py",
  args: ["ada@example.com"],
  timeout: "10m",
  automaticRestarts: 2,
});
new sail.Job("answer", { clusterId: cluster.id, profile: { env: { TZ: "UTC" } }, sql: "SELECT 6 * 7 AS answer" });
new sail.Notebook("scratch", { clusterId: cluster.id, profileId: etl.id, idleTimeout: "1h" });

export const maskVersion = mask.version;
