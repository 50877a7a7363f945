import { execFileSync } from "node:child_process";
import path from "node:path";
import { expect } from "expect";
import { kubeconfigFor } from "../../../rig/control";
import { waitFor } from "../../../rig/support/wait";
import { baseNameOf, kubectl, kubeObject } from "../../../support/cloud";
import { run } from "../../../support/pulumi";
import { scratchFolder } from "../../../support/setup";
import { runSpark } from "../../../support/spark";
import { Client, COUNT } from "../support/client";
import { plane, recordsOf, useCluster, withWorkers } from "../support/fixture";

const PROGRAM = `
from pyspark.sql import SparkSession
spark = SparkSession.builder.getOrCreate()
print("rows:", len(spark.range(3_000_000).toArrow()))
spark.stop()
`;

function selfSigned(hostname) {
  const [cert, key] = ["tls.crt", "tls.key"].map((name) => path.join(scratchFolder("tls"), name));
  const request = `req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=sail -addext subjectAltName=DNS:${hostname}`;
  execFileSync("openssl", [...request.split(" "), "-keyout", key, "-out", cert], { stdio: "pipe" });
  return { cert, key };
}

describe("reaching the gateway on EKS", () => {
  const fixture = useCluster();
  afterEach(() => fixture.clear());
  let profile;
  before(async () => (profile = await fixture.profile()));

  async function sailctl(groups, ...args) {
    const env = { ...process.env, KUBECONFIG: await kubeconfigFor("ana", groups), SAILCTL_CLUSTER: fixture.cluster.id };
    return run("sailctl", args, { env: { ...env, PULUMI_SAIL_SKIP_BUILD: "1" } });
  }

  it("takes a team member's program through the API server", async () => {
    const { code, output } = await sailctl(["data-eng"], "connect", profile.name, "--", "python", "-c", PROGRAM);
    expect([code, output]).toEqual([0, expect.stringContaining("rows: 3000000")]);
  });

  it("takes nobody else there", async () => {
    const { code, output } = await sailctl(["finance"], "connect", profile.name);
    expect([code, output]).toEqual([1, expect.stringContaining("forbidden")]);
  });

  it("shows a team member the logs of a driver and its workers, but not for another profile's token", async () => {
    const distributed = await fixture.profile(withWorkers(1));
    await new Client(distributed.sparkRemote).count();
    const [{ key }] = recordsOf(fixture.cluster);

    const { output } = await sailctl(["data-eng"], "sessions", "logs", key);
    expect(output).toMatch(/-driver <==.*Spark Connect server.*-worker-\S+ <==.*worker 1 server is ready/s);
    // Its image has all that it needs.
    expect(output).not.toContain("installing libraries");

    const { podIP } = kubeObject(`pods -n ${baseNameOf(fixture.cluster)}`).items[0].status;
    const statusFor = async (token) =>
      (await fetch(`http://${podIP}:8443/logs/${key}?lines=5`, { headers: { "x-sail-token": token } })).status;
    const { token } = distributed.connection;
    expect(await Promise.all([token, `${token}x`, "", profile.connection.token].map(statusFor))).toEqual([
      200, 403, 403, 410,
    ]);
  });

  describe("with a hostname", () => {
    let trust, connection, sparkRemote;

    before(async () => {
      const namespace = baseNameOf(fixture.cluster);
      // The one name that the rig resolves, having no load balancers.
      const hostname = `gateway.${namespace}.svc`;
      const serviceAnnotations = { "service.beta.kubernetes.io/aws-load-balancer-subnets": "subnet-0a" };
      await plane.updateCluster(fixture.cluster.id, {
        gateway: { hostname, tlsSecretName: "sail-tls", serviceAnnotations },
      });
      const { cert, key } = selfSigned(hostname);
      kubectl(`create secret tls sail-tls -n ${namespace} --cert ${cert} --key ${key}`);
      await waitFor("the gateway", async () => (await plane.describeCluster(fixture.cluster.id)).readiness.ready);
      trust = { GRPC_DEFAULT_SSL_ROOTS_FILE_PATH: cert };
      ({ connection, sparkRemote } = await plane.describeWorkloadConfig(profile.id));
    });

    it("asks for an internal load balancer that leaves out the tunnel's port", async () => {
      const { metadata, spec } = kubeObject(`service gateway -n ${baseNameOf(fixture.cluster)}`);
      expect(metadata.annotations).toMatchObject({
        "service.beta.kubernetes.io/aws-load-balancer-scheme": "internal",
        "service.beta.kubernetes.io/aws-load-balancer-subnets": "subnet-0a",
      });
      expect([spec.type, spec.ports.map(({ port }) => port)]).toEqual(["LoadBalancer", [15002]]);
      expect((await plane.describeCluster(fixture.cluster.id)).drift).toEqual([]);
    });

    it("serves sparkRemote and a bearer token over TLS", async () => {
      const bearer = `sc://${connection.host}:${connection.port}/;token=${connection.token}`;
      expect(connection.useSsl).toBe(true);
      expect(await Promise.all([sparkRemote, bearer].map((remote) => runSpark(remote, COUNT, trust)))).toEqual([
        10, 10,
      ]);
    });

    it("still has the tunnel", async () => {
      const { output } = await sailctl(
        ["data-eng"],
        "connect",
        profile.name,
        "--tunnel",
        "--",
        "python",
        "-c",
        PROGRAM,
      );
      expect(output).toContain("rows: 3000000");
    });
  });
});
