import * as sail from "pulumi-sail";

const cluster = new sail.Cluster("main", { local: {} });
const catalogue = sail.fromYaml("catalogue.yaml", { clusterId: cluster.id });

export const jobs = sail.jobOutputs(catalogue);
