import * as pulumi from "@pulumi/pulumi";
import * as sail from "pulumi-sail";

const platform = new pulumi.StackReference(`${pulumi.getOrganization()}/sail-platform/${pulumi.getStack()}`);
const etl = sail.readJobOutputs(platform).profile("etl");

new sail.Job("report", {
  clusterId: etl.clusterId,
  profileId: etl.id,
  script: "./report.py",
  args: [etl.target("lake").uri],
});

export const sparkRemote = etl.sparkRemote; // still a secret
