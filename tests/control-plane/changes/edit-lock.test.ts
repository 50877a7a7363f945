import { expect } from "expect";
import { ControlPlane } from "../../../sdk/nodejs";
import { Client } from "../../backends/eks/support/client";
import { nodesOf, podsOf, recordsOf, sailImage, useCluster } from "../../backends/eks/support/fixture";
import { awsCalls, kubeWrites, resetLogs } from "../../rig/control";
import { ACCOUNT } from "../../rig/names";
import { waitFor } from "../../rig/support/wait";
import { baseNameOf, iam, kubeObject, objectsOf, patch, policiesOf, writesSoFar } from "../../support/cloud";
import { expectSettled, HookStack } from "../../support/hooks";
import { failureOf } from "../../support/clusters";

describe("profiles with an active runtime each, on EKS", () => {
  const fixture = useCluster({ consolidationDelay: "0s" });
  const plane = new ControlPlane();
  const impatient = new ControlPlane({ waitTimeout: "1s" });
  const stack = new HookStack();
  // Their names have 70 characters, and differ only in the last.
  const named = (last) => `${"p".repeat(69)}${last}`;
  let secret, etl, plain, sessions;
  const driverOf = (profile) => podsOf(profile, "driver").map(({ metadata }) => metadata.uid);

  before(async () => {
    const clusterId = fixture.cluster.id;
    const common = { clusterId, image: (await sailImage()).name, driver: { instanceType: "c8g.large" } };
    secret = await plane.createSecret({ clusterId, name: "key", value: "first" });
    [etl, plain] = await Promise.all([
      stack.profile(named("a"), { ...common, env: { KEY: { secret: secret.id } } }),
      stack.profile(named("b"), common),
    ]);
    // A drain or a deletion would close a session that has no client.
    await Promise.all([etl, plain].map(({ state }) => new Client(state.sparkRemote).count()));
    const open = await plane.listSessions(clusterId);
    sessions = [etl, plain].map(({ state }) => open.find(({ profile }) => profile === state.name));
  });

  it("both run, on objects of their own, however alike their long names", () => {
    const pods = [etl, plain].flatMap((profile) => podsOf(profile, "driver"));
    expect(sessions.map(({ state }) => state)).toEqual(["running", "running"]);
    expect(new Set(pods.map(({ spec }) => spec.nodeName)).size).toBe(2);
    expect(etl.state.roleArn).not.toBe(plain.state.roleArn);
  });

  it("take an unchanged up with no write and no refusal", async () => {
    await resetLogs();
    await expectSettled(etl);
    await etl.provider.update(etl.id, etl.state, etl.inputs);
    expect(await writesSoFar()).toEqual([]);
  });

  for (const [field, change] of Object.entries({
    name: "renamed",
    executionMode: "cluster",
    driver: { instanceType: "c8g.xlarge" },
    image: "",
    sailVersion: "0.7.1",
    libraries: { pypi: ["six"] },
    env: {},
    automaticRestarts: 2,
    catalogs: [{ type: "memory", name: "scratch" }],
  })) {
    it(`refuse a change of ${field}, and say what is active and how to stop it`, async () => {
      expect(await failureOf(plane.updateWorkloadConfig(etl.id, { [field]: change }))).toMatchObject({
        code: "workload_config.active",
        field: expect.stringMatching(`^${field}`),
        problem: expect.stringContaining(`${sessions[0].runtime} (running)`),
        fix: expect.stringContaining("sailctl sessions close"),
      });
    });
  }

  it("take a grant, a new token, a rotated secret and a repair, and keep running", async () => {
    const [driver, token] = [driverOf(etl), etl.state.connection.token];
    const lake = await plane.createDataTarget({ clusterId: fixture.cluster.id, name: "lake", uri: "s3://acme-lake/a" });
    const pool = `nodepool ${baseNameOf(etl)}-driver`;
    const PolicyArn = `arn:aws:iam::${ACCOUNT}:policy/${baseNameOf(etl)}-extra`;
    const PolicyDocument =
      '{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":"sqs:ListQueues","Resource":"*"}]}';
    await iam.createPolicy({ PolicyName: `${baseNameOf(etl)}-extra`, PolicyDocument });

    await etl.edit({ dataTargets: [lake.id], extraPolicyArns: [PolicyArn], tokenVersion: 2 });
    await plane.updateDataTarget(lake.id, { uri: "s3://acme-lake/b" });
    expect((await plane.updateSecret(secret.id, { value: "second" })).version).toBe(2);
    patch(pool, { spec: { limits: { cpu: "1000" } } });
    expect(await etl.refresh()).toHaveLength(1);
    await etl.up();

    expect(JSON.stringify(await policiesOf(baseNameOf(etl)))).toMatch(/acme-lake\/b\/\*.*sqs:ListQueues/);
    expect(etl.state.connection.token).not.toBe(token);
    expect(kubeObject(pool).spec.limits).toBeUndefined();
    expect(driverOf(etl)).toEqual(driver);
  });

  it("give up a drain after a bounded time, unedited and open to new sessions", async () => {
    await etl.edit({ whenActive: "drain" });
    const error = await failureOf(impatient.updateWorkloadConfig(etl.id, { automaticRestarts: 2 }));
    const [record] = recordsOf(fixture.cluster, "profile").filter(({ key }) => etl.id.endsWith(key));

    expect(error).toMatchObject({ code: "wait.timeout", problem: expect.stringContaining(sessions[0].runtime) });
    expect([record.spec.automaticRestarts, record.mark]).toEqual([0, undefined]);
    await etl.edit({ whenActive: "fail" });
  });

  it("cannot be deleted while the runtime depends on a secret, and nor can the secret", async () => {
    expect(await failureOf(plane.deleteWorkloadConfig(etl.id))).toMatchObject({
      code: "workload_config.in_use",
      problem: expect.stringContaining(`depend on its secrets: ${sessions[0].runtime}`),
    });
    expect(await failureOf(plane.deleteSecret(secret.id))).toMatchObject({
      code: "secret.in_use",
      problem: expect.stringContaining(named("a")),
    });
    await expectSettled(etl);
  });

  it("stay locked while the runtime is being cleaned up", async () => {
    const pod = `pod ${podsOf(etl, "driver")[0].metadata.name} -n ${baseNameOf(etl)}`;
    patch(pod, { metadata: { finalizers: ["example.com/hold"] } });
    const closing = plane.closeSession(fixture.cluster.id, sessions[0].runtime);
    await waitFor("the pod to be on its way out", () => kubeObject(pod).metadata.deletionTimestamp);

    const refusal = await failureOf(impatient.updateWorkloadConfig(etl.id, { automaticRestarts: 2 }));
    patch(pod, { metadata: { finalizers: null } });
    await closing;

    expect(refusal).toMatchObject({ code: "workload_config.active", problem: expect.stringContaining("(stopping)") });
    expect((await etl.edit({ automaticRestarts: 2 })).state.automaticRestarts).toBe(2);
  });

  it("lose no node and no role to a deletion, which a later run finishes: pools, then classes, then IAM", async () => {
    const [made, driver] = [await objectsOf(plain), driverOf(plain)];
    expect((await failureOf(impatient.deleteWorkloadConfig(plain.id))).code).toBe("wait.timeout");
    expect([await objectsOf(plain), driverOf(plain), nodesOf(plain, "driver").length]).toEqual([made, driver, 1]);
    expect((await failureOf(plane.startSession(plain.id))).code).toBe("workload_config.deleting");

    await plane.closeSession(fixture.cluster.id, sessions[1].runtime);
    const nodeClass = `ec2nodeclass ${baseNameOf(plain)}-driver`;
    const { finalizers = [] } = kubeObject(nodeClass).metadata;
    patch(nodeClass, { metadata: { finalizers: [...finalizers, "example.com/hold"] } });
    await resetLogs();
    const deletion = plane.deleteWorkloadConfig(plain.id);
    await waitFor(
      "only the test to hold the class",
      () => kubeObject(nodeClass).metadata.deletionTimestamp && kubeObject(nodeClass).metadata.finalizers.length === 1,
    );
    const deleted = (await kubeWrites()).filter(({ verb, user }) => verb === "delete" && user === "admin");
    const awsWrites = (await awsCalls()).filter(({ writes }) => writes);
    patch(nodeClass, { metadata: { finalizers: null } });
    await deletion;

    expect([deleted.map(({ resource }) => resource), awsWrites]).toEqual([["nodepools", "ec2nodeclasses"], []]);
    expect(await objectsOf(plain)).toEqual([]);
  });
});
