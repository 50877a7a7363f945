import fs from "node:fs";
import path from "node:path";
import { expect } from "expect";
import { ControlPlane } from "../../sdk/nodejs";
import { gatewaysOf, killLocalGateway } from "../gateway/support/local-cluster";
import { sailctlIn } from "../support/jobs";
import { deleteAll, localCluster } from "../support/clusters";
import { Project } from "../support/pulumi";
import { scratchFolder } from "../support/setup";
import { sailctlInProcess } from "./support";

const JOB = `
import sys
from pyspark.sql import SparkSession
print(SparkSession.builder.getOrCreate().range(3).count(), sys.argv[1])
sys.exit(7)
`;

describe("sailctl", () => {
  const plane = new ControlPlane();
  let cluster, etl;

  // A command that runs another needs a process of its own.
  const sailctl = (...args: string[]) =>
    (args.includes("--") ? sailctlIn : sailctlInProcess)("/", args, { SAILCTL_CLUSTER: cluster.id });
  const json = async (...args: string[]) => JSON.parse((await sailctl(...args, "--json")).stdout);

  before(async () => {
    cluster = await plane.createCluster(localCluster());
    const worker = { instanceType: "r8g.4xlarge", maxNodes: 4 };
    etl = await plane.createWorkloadConfig({ name: "etl", clusterId: cluster.id, executionMode: "cluster", worker });
    await plane.createWorkloadConfig({
      name: "broken",
      clusterId: cluster.id,
      libraries: { pypi: ["iniconfig==999"] },
    });
  });

  after(() => deleteAll(plane, cluster.id));

  it("lists profiles with their readiness and size and no token, and revives the gateway to do so", async () => {
    await killLocalGateway(cluster);

    expect((await sailctl("profiles")).stdout).toMatch(/^etl +yes +cluster +m7i.xlarge \+ up to 4 x r8g.4xlarge +-$/m);

    expect(gatewaysOf(cluster)).toHaveLength(1);
    const profiles = await json("profiles");
    expect(profiles).toMatchObject([{ name: "broken" }, { name: "etl", readiness: { ready: true }, usedBy: [] }]);
    expect(JSON.stringify(profiles)).not.toContain(etl.connection.token);
  });

  it("starts a session with its steps shown, runs a command on it, shows its logs, and closes it", async () => {
    const started = await sailctl("sessions", "start", "etl", "--max-duration", "2h");
    expect(started.output).toMatch(/^starting Sail: \d+\.\ds$/m);
    const [{ id, runtime }] = await json("sessions", "list", "--profile", "etl");
    expect(started.stdout).toBe(`${etl.sparkRemote};session_id=${id}\n`);
    expect((await sailctl("profiles")).stdout).toContain(`runtime ${runtime}`);

    const job = await sailctl("connect", "etl", "--session", id, "--", "python", "-c", JOB, "--json $HOME");
    expect(job).toMatchObject({ code: 7, stdout: "3 --json $HOME\n" });

    expect((await sailctl("sessions")).stdout).toMatch(
      new RegExp(`\\n${id.slice(0, 8)} +etl +${runtime} +running .*\\n$`),
    );
    expect((await sailctl("sessions", "logs", runtime)).stdout).toContain("Starting the Spark Connect server");
    expect(await json("sessions", "close", id.slice(0, 8))).toMatchObject([{ id, state: "ended" }]);
    expect(await json("sessions", "list")).toEqual([]);
    expect(await json("sessions", "list", "--all")).toMatchObject([{ id, ending: { code: "session.closed" } }]);
  });

  it("prints a profile's address and nothing else", async () => {
    expect(await sailctl("connect", "etl")).toMatchObject({ code: 0, output: `${etl.sparkRemote}\n` });
  });

  const mistakes = [
    [["connect", "elt"], 'Choose from "broken", "etl"'],
    [["connect", "etl", "--", "no-such-program"], "[cli.command_failed]"],
    [["sessions", "list", "--profile", "elt"], "[workload_config.not_found]"],
    [["sessions", "close", "nothing"], "[session.not_found]"],
    [["sessions", "close", "--profile", "elt"], "[workload_config.not_found]"],
    [["sessions", "start", "etl", "--idle-timeout", "30"], 'idleTimeout: "30" is not a duration'],
    [["sessions", "start", "broken"], "iniconfig==999"],
  ];
  for (const [args, words] of mistakes) {
    it(`explains what is wrong with: ${args.join(" ")}`, async () => {
      const { code, stdout, output } = await sailctl(...args);

      expect({ code, stdout, output }).toEqual({ code: 1, stdout: "", output: expect.stringContaining(words) });
      expect(output).not.toMatch(/^\s+at /m);
    });
  }

  it("suggests a command for one that is misspelt", async () => {
    const { code, stdout, output } = await sailctlIn("/", ["profile"]);

    expect({ code, stdout, output }).toEqual({
      code: 1,
      stdout: "",
      output: expect.stringContaining("Did you mean profiles?"),
    });
    expect(output).not.toMatch(/^\s+at /m);
  });

  it("takes the cluster from the Pulumi stack of the current folder", async () => {
    const project = await Project.create();
    const inProject = (...args: string[]) => sailctlInProcess(project.dir, args, project.env);
    expect((await inProject("profiles")).output).toContain("[cli.no_cluster]");
    const state = JSON.parse(await project.stateText());
    const resource = (name: string, id: string) => {
      const type = "pulumi-nodejs:dynamic/sail:Cluster";
      return { urn: `urn:pulumi:dev::journey::${type}::${name}`, type, custom: true, id, outputs: { name } };
    };
    const file = path.join(scratchFolder(), "state.json");
    const holding = (...resources) => {
      fs.writeFileSync(file, JSON.stringify({ ...state, deployment: { ...state.deployment, resources } }));
      return project.pulumi("stack", "import", "--file", file);
    };

    await holding(resource("main", cluster.id));
    expect((await inProject("connect", "etl")).stdout).toBe(`${etl.sparkRemote}\n`);

    await holding(resource("main", cluster.id), resource("other", `${cluster.id}x`));
    expect((await inProject("profiles")).output).toContain('one of "main", "other"');
    expect((await inProject("profiles", "--cluster", "main", "--stack", "dev")).stdout).toContain("etl");
    expect((await inProject("profiles", "--stack", "nope")).output).toContain("[cli.no_stack]");
  });
});
