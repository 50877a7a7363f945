import { expect } from "expect";
import { alongsideTestsEnded, itAlongside } from "../../../gateway/support/alongside";
import { configure, evictPod, oomKill } from "../../../rig/control";
import { deleteManifest } from "../../../rig/registry";
import { waitFor } from "../../../rig/support/wait";
import { baseNameOf, kubectl } from "../../../support/cloud";
import { failureOf } from "../../../support/clusters";
import { Client } from "../support/client";
import {
  nothingLeftOf,
  plane,
  podsOf,
  readyPods,
  recordsOf,
  sailImage,
  useCluster,
  withWorkers,
} from "../support/fixture";

/** A query that runs until something stops it. */
const ENDLESS = 'spark.range(4).repartition(2).select(F.udf(lambda _: time.sleep(600))("id")).collect()';

describe("a fault on Kubernetes", () => {
  const fixture = useCluster({ consolidationDelay: "0s" });
  afterEach(() => fixture.clear());
  let distributed;
  before(async () => (distributed = await fixture.profile(withWorkers(1))));

  /** What a new client of the profile is told. Afterwards nothing of its runtime may be left. */
  async function refusalBy(profile) {
    const { message } = await failureOf(new Client(profile.sparkRemote).count());
    await nothingLeftOf(profile);
    return message;
  }

  /** What a client is told when `strike` hits a pod during its query. */
  async function lossOf(profile, part, strike) {
    const client = new Client(profile.sparkRemote);
    await client.count();
    const [pod] = podsOf(profile, part);
    const interrupted = failureOf(client.run(ENDLESS));
    await strike(pod.metadata.namespace, pod.metadata.name, pod);
    await interrupted;
    // Sail may fail queries in its own words before Kubernetes has said why.
    const told = async () => /.*has ended.*/s.exec((await failureOf(client.count())).message)?.[0];
    const message = await waitFor("the cause", told);
    await nothingLeftOf(profile);
    return message;
  }

  // The hooks that follow a test end every runtime, so each group's tests all end before the first is reported.
  describe("at the start reaches the client with its cause, and leaves nothing behind:", () => {
    before(() => configure({ outOfCapacity: [{ instanceType: "c8g.xlarge" }, { instanceType: "r8g.xlarge" }] }));

    itAlongside("no capacity for the driver", async () => {
      const profile = await fixture.profile({ driver: { instanceType: "c8g.xlarge" } });
      expect(await refusalBy(profile)).toMatch(/AWS has no capacity for c8g\.xlarge.*InsufficientInstanceCapacity/s);
    });

    itAlongside("no capacity for any worker", async () => {
      const profile = await fixture.profile({
        executionMode: "cluster",
        worker: { instanceType: "r8g.xlarge", maxNodes: 1 },
      });
      expect(await refusalBy(profile)).toMatch(/AWS has no capacity for r8g\.xlarge.*worker\.instanceType/s);
    });

    itAlongside("a node pool that was deleted by hand", async () => {
      const profile = await fixture.profile();
      kubectl(`delete nodepool ${baseNameOf(profile)}-driver`);
      expect(await refusalBy(profile)).toMatch(/cannot be placed.*NodePool \S+ is missing/s);
    });

    itAlongside("an instance type that is too small", async () => {
      const profile = await fixture.profile({ driver: { instanceType: "t4g.nano" } });
      expect(await refusalBy(profile)).toMatch(/t4g\.nano has .* MiB left/);
    });

    itAlongside("a quota in the namespace that refuses the workers", async () => {
      const profile = await fixture.profile(withWorkers(1));
      const limits = [{ type: "Container", max: { memory: "4Gi" } }];
      const metadata = { name: "small", namespace: baseNameOf(profile) };
      kubectl("create -f -", { apiVersion: "v1", kind: "LimitRange", metadata, spec: { limits } });
      expect(await refusalBy(profile)).toMatch(/Kubernetes refuses the profile's pods.*maximum memory usage/s);
    });

    itAlongside("an image that has gone", async () => {
      const { name, digest } = await sailImage("acme/gone", "soon gone");
      const profile = await fixture.profile({ image: name });
      await deleteManifest("acme/gone", digest);
      expect(await refusalBy(profile)).toMatch(/image cannot be pulled.*not found/s);
    });

    before(alongsideTestsEnded);

    it("a library that cannot be installed, without the index's password", async () => {
      const profile = await fixture.profile({
        libraries: { pypi: ["acme-tools==1.0"] },
        env: { UV_HTTP_RETRIES: "0", PIP_RETRIES: "0" },
      });
      await plane.updateCluster(fixture.cluster.id, {
        pipIndexUrl: `http://ana:index-password@${process.env.RIG_REGISTRY}/simple`,
      });
      try {
        const message = await refusalBy(profile);
        expect(message).toMatch(/libraries could not be installed.*No matching distribution/s);
        expect(message + JSON.stringify(recordsOf(fixture.cluster, "history"))).not.toContain("index-password");
      } finally {
        await plane.updateCluster(fixture.cluster.id, { pipIndexUrl: null });
      }
    });
  });

  describe("during a query reaches the client with its cause, and leaves nothing behind:", () => {
    itAlongside("a driver that runs out of memory", async () => {
      expect(await lossOf(await fixture.profile(), "driver", (namespace, name) => oomKill(namespace, name))).toContain(
        "driver ran out of memory",
      );
    });

    itAlongside("a driver that is evicted", async () => {
      expect(await lossOf(await fixture.profile(), "driver", (namespace, name) => evictPod(namespace, name))).toMatch(
        /evicted.*driver\.volume\.sizeGiB/s,
      );
    });

    itAlongside("a driver whose node is lost", async () => {
      const message = await lossOf(await fixture.profile(), "driver", (_namespace, _name, { spec }) =>
        kubectl(`delete node ${spec.nodeName}`),
      );
      expect(message).toMatch(/node \S+ is gone|pod was deleted|engine is gone/);
    });

    itAlongside("a worker that runs out of memory", async () => {
      expect(await lossOf(distributed, "worker", (namespace, name) => oomKill(namespace, name))).toContain(
        "worker ran out of memory",
      );
    });

    before(alongsideTestsEnded);
  });

  it("recreates a driver that was admitted before its Pod Identity association had spread", async () => {
    await configure({ podIdentityDelayMs: 600_000 });
    const profile = await fixture.profile();
    const reading = new Client(profile.sparkRemote).inEachPod('"AWS_SESSION_TOKEN" in os.environ');
    const early = await waitFor("a first pod", () => podsOf(profile)[0]);
    expect(JSON.stringify(early.spec)).not.toContain("AWS_CONTAINER_CREDENTIALS_FULL_URI");
    await configure({ podIdentityDelayMs: 0 });

    expect(Object.values(await reading)).toEqual([true]);
    expect(podsOf(profile).map(({ metadata }) => metadata.uid)).not.toContain(early.metadata.uid);
  });

  it("stops the pods of a runtime whose record was lost while no gateway ran", async () => {
    const client = new Client(distributed.sparkRemote);
    await client.count();
    await client.kill();
    const namespace = baseNameOf(fixture.cluster);
    kubectl(`scale deployment gateway -n ${namespace} --replicas=0`);
    kubectl(`delete pods --all -n ${namespace}`);
    kubectl(`delete configmap runtime.${recordsOf(fixture.cluster)[0].key} -n ${namespace}`);
    expect(podsOf(distributed, "driver")).toHaveLength(1);

    await plane.updateCluster(fixture.cluster.id, {});
    await nothingLeftOf(distributed);
  });

  describe("that takes workers away", () => {
    itAlongside(
      "runs a wide shuffle after the workers have idled out, and removes their finished pods with the rest",
      async () => {
        const profile = await fixture.profile({
          ...withWorkers(2),
          env: { SAIL_CLUSTER__WORKER_MAX_IDLE_TIME_SECS: "4" },
        });
        const client = new Client(profile.sparkRemote);
        const wide = 'spark.range(10000).repartition(200).groupBy(F.col("id") % 500).count().count()';
        expect(await client.run(wide)).toBe(500);
        await waitFor("the workers to idle out", () =>
          podsOf(profile, "worker").every(({ status }) => status.phase === "Succeeded"),
        );

        expect(await client.run(wide)).toBe(500);
        await client.stop();
        await nothingLeftOf(profile);
      },
    );

    itAlongside("keeps the session when one of its workers is evicted", async () => {
      const env = {
        SAIL_CLUSTER__WORKER_HEARTBEAT_INTERVAL_SECS: "1",
        SAIL_CLUSTER__WORKER_HEARTBEAT_TIMEOUT_SECS: "6",
      };
      const profile = await fixture.profile({ ...withWorkers(2), env });
      const client = new Client(profile.sparkRemote);
      await client.count();
      const [evicted] = await readyPods(profile, "worker", 2);
      await evictPod(evicted.metadata.namespace, evicted.metadata.name);

      // Queries fail until Sail has missed its heartbeats.
      const pods = Object.keys(await waitFor("a query to pass", () => client.inEachPod(), 60_000));
      expect(pods).not.toEqual([]);
      expect(pods).not.toContain(evicted.metadata.name);
    });

    before(alongsideTestsEnded);
  });
});
