import * as pulumi from "@pulumi/pulumi";
import * as sail from "pulumi-sail";

const config = new pulumi.Config();
const cluster = new sail.Cluster("main", config.requireObject<sail.ClusterArgs>("cluster"));
const catalogue = sail.fromYaml(config.require("catalogue"), { clusterId: cluster.id });

export const clusterId = cluster.id;
export const jobs = sail.jobOutputs(catalogue);
