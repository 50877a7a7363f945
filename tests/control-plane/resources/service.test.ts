import { expect } from "expect";
import { ControlPlane, SailError } from "../../../sdk/nodejs";
import { deleteAll, failureOf, clusterKinds, uniqueName } from "../../support/clusters";

for (const place of clusterKinds) {
  describe(`the control plane's operations on ${place.title}`, () => {
    const plane = new ControlPlane();
    let inputs, cluster;
    const createProfile = (more = {}) =>
      plane.createWorkloadConfig({ clusterId: cluster.id, name: uniqueName("etl"), ...more });
    const createTarget = (more = {}) =>
      plane.createDataTarget({ clusterId: cluster.id, name: uniqueName("lake"), uri: "s3://acme-lake/a", ...more });

    before(async () => {
      inputs = place.inputs();
      cluster = await plane.createCluster(inputs);
    });
    after(async () => {
      await deleteAll(plane, cluster.id);
      expect((await plane.listClusters(inputs)).map(({ id }) => id)).not.toContain(cluster.id);
    });

    it("creates, lists, describes, updates and deletes a workload config", async () => {
      const created = await createProfile({ automaticRestarts: 3, env: { KEY: "hunter2" } });
      expect(created).toMatchObject({ workloadType: "sail", automaticRestarts: 3, usedBy: [], drift: [] });
      expect(await plane.describeWorkloadConfig(created.id)).toEqual(created);

      const listed = (await plane.listWorkloadConfigs(cluster.id)).find(({ id }) => id === created.id);
      expect(listed).toMatchObject({ name: created.name, readiness: { ready: true }, usedBy: [] });
      expect(JSON.stringify(listed)).not.toMatch(new RegExp(`hunter2|${created.connection.token}`));

      const updated = await plane.updateWorkloadConfig(created.id, { idleTimeout: "90m", automaticRestarts: null });
      expect(updated).toEqual({ ...created, idleTimeout: "1h30m", automaticRestarts: 0 });

      await plane.deleteWorkloadConfig(created.id);
      await plane.deleteWorkloadConfig(created.id);
      expect((await failureOf(plane.describeWorkloadConfig(created.id))).code).toBe("workload_config.not_found");
      expect((await failureOf(plane.updateWorkloadConfig(created.id, {}))).code).toBe("workload_config.not_found");
    });

    it("does the same for clusters and targets, and tells what uses each", async () => {
      const lake = await createTarget();
      const etl = await createProfile({ dataTargets: [lake.id] });
      const user = { type: "ComputeProfile", id: etl.id, name: etl.name };

      expect(await plane.getDataTargetReferences(lake.id)).toEqual([user]);
      expect(await plane.getClusterReferences(cluster.id)).toContainEqual(user);
      expect(await plane.listDataTargets(cluster.id)).toContainEqual(
        expect.objectContaining({ id: lake.id, usedBy: [user] }),
      );
      expect(await plane.listClusters(inputs)).toContainEqual(
        expect.objectContaining({ id: cluster.id, name: inputs.name }),
      );
      await plane.updateDataTarget(lake.id, { access: ["write", "read"] });
      expect((await plane.describeDataTarget(lake.id)).access).toEqual(["read", "write"]);
      await plane.updateCluster(cluster.id, { pipIndexUrl: "https://user:hunter2@example.com/simple" });
      expect(await plane.describeCluster(cluster.id)).toMatchObject({
        pipIndexUrl: expect.stringContaining("hunter2"),
        drift: [],
      });
    });

    it("never changes a profile's cluster or workload type, nor a cluster's place", async () => {
      const { id } = await createProfile();
      const elsewhere = { local: { dir: "/elsewhere" }, eks: null };
      expect(await failureOf(plane.updateWorkloadConfig(id, { clusterId: "local:/elsewhere:main" }))).toMatchObject({
        code: "workload_config.immutable",
        field: "clusterId",
      });
      expect(await failureOf(plane.updateWorkloadConfig(id, { workloadType: "spark" }))).toMatchObject({
        code: "workload_config.immutable",
        field: "workloadType",
      });
      expect((await failureOf(plane.updateCluster(cluster.id, elsewhere))).code).toBe("cluster.immutable");
    });

    it("throws one error with every bad field", async () => {
      const error = await failureOf(createProfile({ worker: {}, endpointLimit: 0 }));
      expect(error).toBeInstanceOf(SailError);
      expect(error.code).toBe("workload_config.invalid");
      expect(error.problems.map(({ field }) => field)).toEqual(["endpointLimit", "worker"]);
      expect((await failureOf(plane.describeWorkloadConfig(cluster.id))).code).toBe("id.invalid");
    });

    it("gives one name to exactly one of several creators", async () => {
      const name = uniqueName("race");
      const results = await Promise.allSettled([1, 2, 3, 4].map(() => createTarget({ name })));
      expect(results.map(({ reason }) => reason?.code ?? "created").sort()).toEqual([
        "created",
        ...Array(3).fill("data_target.name_taken"),
      ]);
    });

    it("never lets two renames end on one name", async () => {
      const targets = await Promise.all([createTarget(), createTarget(), createTarget()]);
      const name = uniqueName("wanted");
      const results = await Promise.allSettled(targets.map(({ id }) => plane.updateDataTarget(id, { name })));
      const holders = (await plane.listDataTargets(cluster.id)).filter((target) => target.name === name);
      expect(holders.length).toBeLessThanOrEqual(1);
      expect(results.filter(({ status }) => status === "fulfilled")).toHaveLength(holders.length);
    });

    it("loses none of several edits made at once", async () => {
      const { id } = await createProfile();
      const edits = [{ maxRuntimes: 3 }, { env: { A: "1" } }, { endpointLimit: 4 }, { automaticRestarts: -1 }];
      await Promise.all(edits.map((edit) => plane.updateWorkloadConfig(id, edit)));
      expect(await plane.describeWorkloadConfig(id)).toMatchObject(Object.assign({ drift: [] }, ...edits));
    });

    it("never leaves a profile that refers to a target deleted at the same time", async () => {
      const { id } = await createProfile();
      for (let round = 0; round < 5; round++) {
        const lake = await createTarget();
        const delay = new Promise((resolve) => setTimeout(resolve, round * 8));
        await Promise.allSettled([
          plane.updateWorkloadConfig(id, { dataTargets: [lake.id] }),
          delay.then(() => plane.deleteDataTarget(lake.id)),
        ]);
        expect((await plane.describeWorkloadConfig(id)).drift).toEqual([]);
      }
    });
  });
}
