import fs from "node:fs";
import path from "node:path";
import { expect } from "expect";
import { ControlPlane } from "../../sdk/nodejs";
import { s3 } from "../support/cloud";
import { expectSettled, HookStack } from "../support/hooks";
import { deleteAll, failureOf, clusterKinds, uniqueName } from "../support/clusters";
import { adapters } from "../support/plugin";
import { scratchFolder } from "../support/setup";

for (const [place, adapter] of clusterKinds.flatMap((each) => adapters.map((one) => [each, one]))) {
  describe(`secrets, jobs and notebooks on ${place.title}, through ${adapter.title}`, () => {
    const stack = new HookStack(adapter.use());
    const plane = new ControlPlane();
    let cluster, etl;
    const declare = (kind, args) => stack.declare(kind, uniqueName(kind)).up({ clusterId: cluster.id, ...args });
    const job = (args) => declare("job", { profileId: etl.id, ...args });
    const fileWith = (name, text) => {
      const file = path.join(scratchFolder(), name);
      fs.writeFileSync(file, text);
      return file;
    };

    /** The names of the uploaded files, and a way to overwrite one as a workload could. */
    async function uploads() {
      const { workspaceUri } = cluster.state;
      if (workspaceUri.startsWith("file:")) {
        const root = new URL(workspaceUri).pathname;
        const names = fs.readdirSync(root, { recursive: true }).filter((name) => name.endsWith(".py"));
        return { names, overwrite: async (name) => fs.writeFileSync(path.join(root, name), "altered") };
      }
      const Bucket = workspaceUri.replace("s3://", "");
      const { Contents = [] } = await s3.listObjectsV2({ Bucket, Prefix: "jobs/" });
      return {
        names: Contents.map(({ Key }) => Key),
        overwrite: (Key) => s3.putObject({ Bucket, Key, Body: "altered" }),
      };
    }

    before(async () => {
      cluster = await stack.cluster(place.inputs());
      etl = await declare("profile", {});
    });
    after(() => deleteAll(plane, cluster.id));

    it("gives a secret a new version for each value, and never gives the value back", async () => {
      const secret = await declare("secret", { value: "first-value" });
      await secret.edit({ name: uniqueName("renamed") });
      expect(secret.state.version).toBe(1);
      await secret.edit({ value: "second-value" });
      expect(secret.state.version).toBe(2);
      await expectSettled(secret);
      expect(
        JSON.stringify([secret.state, await plane.describeSecret(secret.id), await plane.listSecrets(cluster.id)]),
      ).not.toContain("-value");

      await plane.updateSecret(secret.id, { value: "third-value" });
      await secret.refresh();
      expect((await secret.plan()).step).toBe("update");
    });

    it("refuses to delete a secret or a profile that is in use, and names the users", async () => {
      const secret = await declare("secret", { value: "a-value" });
      const user = await job({ sql: "select 1", env: { A: { json: { deep: [{ secret: secret.id }] } } } });
      const notebook = await declare("notebook", { profileId: etl.id });
      expect((await failureOf(secret.destroy())).message).toMatch(`used by Job "${user.state.name}"`);
      expect((await failureOf(etl.destroy())).message).toMatch(
        new RegExp(`Job "${user.state.name}".*Notebook "${notebook.state.name}".*in_use`),
      );
      expect((await plane.getWorkloadConfigReferences(etl.id)).map(({ type }) => type)).toEqual(["Job", "Notebook"]);
      await expectSettled(secret, user, notebook, etl);
    });

    it("makes a new version for new content, and none for a touch or an edit of the profile", async () => {
      const script = fileWith("my job.py", "print(1)");
      const daily = await job({ script, automaticRestarts: 0 });
      expect(daily.state).toMatchObject({ version: 1, automaticRestarts: 0 });

      fs.utimesSync(script, new Date(0), new Date(0));
      await etl.edit({ automaticRestarts: 3 });
      await expectSettled(daily);

      fs.writeFileSync(script, "print(2)");
      expect((await daily.plan()).step).toBe("update");
      expect((await daily.up()).state.version).toBe(2);
      await expectSettled(daily);

      fs.rmSync(script);
      expect(await plane.updateJob(daily.id, { timeout: "1h" })).toMatchObject({ version: 3 });
      await daily.destroy();
      expect((await uploads()).names).toEqual([]);
    });

    it("reports an uploaded file that was altered, and uploads it again", async () => {
      const daily = await job({ script: fileWith("job.py", "print(1)") });
      const { names, overwrite } = await uploads();
      await overwrite(names[0]);
      expect(await daily.refresh()).toEqual([expect.stringMatching(/^Workspace folder jobs\/.*job\.py/)]);
      expect((await daily.up()).state.version).toBe(1);
      await expectSettled(daily);
    });

    it("refuses at preview a missing file, and a requirements file that names pyspark", async () => {
      const requirements = fileWith("requirements.txt", Buffer.from("\uFEFFrich\r\npyspark==3.5\r\n", "utf16le"));
      const { message } = await failureOf(job({ script: "/no/such.py", libraries: { files: [requirements] } }));
      expect(message.split("\n")).toEqual([
        expect.stringMatching(/^script: "\/no\/such.py" does not exist/),
        expect.stringMatching(/^libraries\.files\[0\]: Line 2 of "requirements.txt": "pyspark" would bring its own/),
      ]);
    });

    it("saves an inline profile like any other, unless its job is refused", async () => {
      const inputs = { clusterId: cluster.id, name: "inline", profile: { maxRuntimes: 2 } };
      expect((await failureOf(plane.createJob({ ...inputs, script: "/no/such.py" }))).field).toBe("script");
      expect((await plane.listWorkloadConfigs(cluster.id)).map(({ name }) => name)).not.toContain("inline-profile");

      const { id, profileId } = await plane.createJob({ ...inputs, sql: "select 1" });
      await plane.createNotebook({ clusterId: cluster.id, name: "reuses", profileId });
      expect(await plane.updateJob(id, { profile: { maxRuntimes: 3 } })).toMatchObject({ profileId, version: 1 });
      expect(await plane.describeWorkloadConfig(profileId)).toMatchObject({
        name: "inline-profile",
        maxRuntimes: 3,
        usedBy: [{}, {}],
      });
    });
  });
}
