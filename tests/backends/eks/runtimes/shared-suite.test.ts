import { expect } from "expect";
import { containerPid } from "../../../rig/control";
import { waitFor } from "../../../rig/support/wait";
import { useCluster } from "../../../gateway/support/fixture";
import { faultSuite } from "../../../gateway/runtimes/suite/faults";
import { baseNameOf, kubectl } from "../../../support/cloud";
import { eksCluster } from "../../../support/clusters";
import { isReady, listed, sailImage } from "../support/fixture";

const driversOf = (cluster) =>
  listed(`pods -A -l pulumi-sail/part=driver,pulumi-sail/cluster=${baseNameOf(cluster).slice("sail-".length)}`);
const runtimeOf = ({ metadata }) => metadata.labels["pulumi-sail/runtime"];

async function kill({ metadata: { namespace, name } }) {
  process.kill(await containerPid(namespace, name), "SIGKILL");
}

const eksKind = {
  inputs: eksCluster,
  reach: async (_cluster, sparkRemote) => sparkRemote,
  engines: async (cluster) => driversOf(cluster).map(runtimeOf),
  killEngine: (cluster, runtimeKey) => kill(driversOf(cluster).find((pod) => runtimeOf(pod) === runtimeKey)),

  async killGateway(cluster) {
    const namespace = baseNameOf(cluster);
    const [pod] = listed(`pods -n ${namespace}`);
    await kill(pod);
    kubectl(`delete pod ${pod.metadata.name} -n ${namespace} --force`);
    await waitFor("another gateway", () => listed(`pods -n ${namespace}`).some(isReady));
  },
};

// The other parts of the suite test the gateway alone, which is the same on both kinds of cluster.
describe("faults of runtimes on EKS", () => {
  const fixture = useCluster(eksKind);
  const { profile } = fixture;
  fixture.profile = async (inputs) => profile({ image: (await sailImage()).name, ...inputs });
  faultSuite(fixture);

  it("keeps the table of a Glue database with no location in the workspace, for the next runtime", async () => {
    const catalogs = [{ type: "glue", name: "glue", databases: ["silver"] }];
    const client = await fixture.client((await fixture.profile({ catalogs })).remote);
    await client.run(`
      spark.sql("CREATE DATABASE silver")
      spark.range(5).write.saveAsTable("silver.numbers")
      spark.stop()
    `);
    await fixture.reclaimed();

    const [rows, files] = await client.run(
      't = connect(remote).table("silver.numbers"); t.count(), list(t.inputFiles())',
    );

    expect(rows).toBe(5);
    expect(files[0]).toContain(`${fixture.cluster.workspaceUri}/warehouse/`);
  });
});
