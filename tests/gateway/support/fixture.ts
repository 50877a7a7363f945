import { ControlPlane } from "../../../sdk/nodejs";
import { ResourceService } from "../../../provider/control-plane/resources/service";
import { settingsFrom } from "../../../provider/model/settings";
import { connect } from "../../../provider/control-plane/sessions/address";
import { startSession } from "../../../provider/control-plane/sessions/start";
import { closeSession, listSessions, sessionLogs } from "../../../provider/control-plane/sessions";
import { waitFor } from "../../rig/support/wait";
import { deleteAll, uniqueName } from "../../support/places";
import { killSparkClients, SparkClient } from "../../support/spark";

/** What the tests of runtimes need to know about a kind of cluster. Each function gets the cluster's details. */
export interface Place {
  /** The inputs of a new cluster. */
  inputs(): object;
  /** The keys of the runtimes that have a process or a pod. */
  engines(cluster): Promise<string[]>;
  /** Ends a runtime's engine with no warning. */
  killEngine(cluster, runtimeKey: string): Promise<void>;
  /** Ends the gateway with no warning, and returns once another serves. */
  killGateway(cluster): Promise<void>;
  /** Turns a `sparkRemote` into one that this machine can reach. By default, that takes a tunnel where one is needed. */
  reach?(cluster, sparkRemote: string): Promise<string>;
}

export const ONE = "spark.sql('select 1').first()[0]";

/** One cluster for a whole suite, with a PySpark client that has no session yet. Call it inside `describe`. */
export function useCluster(place: Place) {
  const plane = new ControlPlane({ waitTimeout: "3m" });
  const library = new ResourceService(settingsFrom({ waitTimeout: "3m" }, "waitTimeout"));
  let tunnel;
  let spare: SparkClient;
  let used: SparkClient[] = [];

  const fixture = {
    plane,
    library,
    place,
    cluster: undefined,

    /** A new profile. Its `remote` is its `sparkRemote`, as this machine reaches it. */
    async profile(inputs = {}) {
      const profile = await plane.createWorkloadConfig({
        name: uniqueName("p"),
        clusterId: fixture.cluster.id,
        ...inputs,
      });
      if (!place.reach) tunnel ??= await connect(...(await library.open("profile", profile.id)));
      return { ...profile, remote: await fixture.reach(profile.sparkRemote) };
    },

    async reach(sparkRemote: string) {
      if (place.reach) return place.reach(fixture.cluster, sparkRemote);
      return sparkRemote.replace(/^sc:\/\/[^/]+/, /^sc:\/\/[^/]+/.exec(tunnel.sparkRemote)[0]);
    },

    /** A client whose `spark` has made no call yet. It was started ahead, since importing PySpark takes a while. */
    async client(remote: string) {
      const client = spare;
      spare = new SparkClient();
      used.push(client);
      await client.run(`remote = ${JSON.stringify(remote)}\nspark = connect(remote)`);
      return client;
    },

    /** A client with a session that is running. */
    async connected(remote: string) {
      const client = await fixture.client(remote);
      await client.run(ONE);
      return client;
    },

    async sessions(profile, options = {}) {
      const all = await listSessions(...(await library.open("cluster", fixture.cluster.id)), options);
      return all.filter((session) => !profile || session.profile === profile.name);
    },

    start: async (profile, options = {}) => startSession(...(await library.open("profile", profile.id)), options),
    close: async (name: string) => closeSession(...(await library.open("cluster", fixture.cluster.id)), name),
    logs: async (name: string) => sessionLogs(...(await library.open("cluster", fixture.cluster.id)), name),
    engines: () => place.engines(fixture.cluster),

    /** Waits until nothing runs, by the records and in fact. */
    reclaimed: () =>
      waitFor(
        "every runtime to be reclaimed",
        async () => (await fixture.sessions()).length === 0 && (await fixture.engines()).length === 0,
      ),
  };

  before(async () => {
    spare = new SparkClient();
    fixture.cluster = await plane.createCluster(place.inputs());
  });

  afterEach(async () => {
    await Promise.all(used.map((client) => client.kill()));
    used = [];
    await Promise.all([...new Set((await fixture.sessions()).map(({ runtime }) => runtime))].map(fixture.close));
  });

  after(async () => {
    await killSparkClients();
    tunnel?.close();
    if (fixture.cluster) await deleteAll(plane, fixture.cluster.id);
  });

  return fixture;
}

/** A cell that defines `slow(seconds)`: a DataFrame whose one row takes that long, and is `7`. */
export const SLOW = `
def slow(seconds):
    import time
    return spark.range(1).select(F.udf(lambda _: time.sleep(seconds) or 7, "int")("id"))
`;
