import { parseEnv } from "node:util";
import { expect } from "expect";
import { succeed } from "../support/pulumi";
import { exported, folderWith, savedOutputs, savedProfile, TOKEN, windows } from "../support/jobs";
import { sailctlInProcess } from "./support";
import { etl, targets, VARIABLES } from "./saved-profile";

const connect = (content, ...args) =>
  sailctlInProcess(folderWith({ "o.json": content }), ["connect", "--outputs", "o.json", ...args]);
const printed = async (format, profile = etl) =>
  (await connect(savedOutputs(profile), "etl", "--format", format)).stdout;

describe("sailctl connect, from saved outputs", () => {
  it("prints settings that a shell takes as text", async () => {
    const script = `${await printed("shell")}\nnode -p 'JSON.stringify(process.env)'`;
    expect(JSON.parse((await succeed("sh", ["-c", script], { cwd: folderWith({}) })).stdout)).toMatchObject(VARIABLES);
  });

  it("prints a dotenv file that Node takes as text, but for the mixed quotes", async () => {
    expect(parseEnv(await printed("dotenv"))).toEqual({ ...VARIABLES, DATA_TARGET_ALL_OF_THEM: expect.any(String) });
  });

  it("prints JSON", async () => {
    expect(JSON.parse(await printed("json"))).toEqual({ ...etl, isTunnel: false, env: VARIABLES });
  });

  it("prints an Airflow connection that suits the gateway", async () => {
    const tls = savedProfile({ host: "sail.example.com", useSsl: true });
    const inCluster = savedProfile({ host: "gateway.sail.svc" });
    const connections = [
      await printed("airflow", etl),
      await printed("airflow", tls),
      await printed("airflow", inCluster),
    ];
    expect(connections.map((text) => JSON.parse(text))).toEqual([
      { conn_type: "spark_connect", host: "localhost", port: 9, password: TOKEN },
      { conn_type: "spark_connect", host: "sail.example.com", port: 9, password: TOKEN, extra: { use_ssl: true } },
      { conn_type: "spark", password: TOKEN, extra: { "spark.remote": inCluster.sparkRemote } },
    ]);
  });

  it("sets no variable that two targets could mean", async () => {
    const twins = savedProfile({ targets: targets({ "a-b": "s3://one", a_b: "s3://two" }) });
    const { stdout, output } = await connect(savedOutputs(twins), "etl", "--format", "shell");
    expect(stdout).not.toContain("DATA_TARGET");
    expect(output).toContain('DATA_TARGET_A_B is not set, since it could mean "a-b" or "a_b"');
  });

  it("reads files from Windows, one output alone, fields of a later release and SAILCTL_OUTPUTS", async () => {
    const text = savedOutputs(etl);
    const dir = folderWith({ "o.json": text });
    const results = [
      await connect(windows(text), "etl"),
      await connect(Buffer.from(windows(text), "utf16le"), etl.id),
      await connect(JSON.stringify(exported({ ...etl, later: true })), "etl"),
      await sailctlInProcess(dir, ["connect", "etl"], { SAILCTL_OUTPUTS: "o.json" }),
    ];
    expect(results.map(({ output }) => output)).toEqual(Array(4).fill(`${etl.sparkRemote}\n`));
  });

  const two = JSON.stringify({
    us: exported(etl),
    eu: exported(savedProfile({ host: "eu.example.com", useSsl: true })),
  });

  it("chooses among several exports", async () => {
    expect((await connect(two, "etl", "--export", "eu")).stdout).toContain("eu.example.com");
  });

  const good = savedOutputs(etl, savedProfile({ name: "adhoc" }));
  const mistakes = [
    ["an unknown profile", good, ["elt"], 'Choose from "adhoc", "etl"'],
    ["a name that every object has", good, ["constructor"], "[workload_config.not_found]"],
    ["hidden secrets", '{"jobs": "[secret]"}', ["etl"], "saved without --show-secrets"],
    ["a stack without them", '{"sparkRemote": "sc://x"}', ["etl"], "sail.jobOutputs"],
    ["a profile in two exports", two, ["etl"], 'one of "eu", "us"'],
    ["a later version", good.replace('"version": 1', '"version": 2'), ["etl"], "Upgrade pulumi-sail"],
    ["a damaged profile", savedOutputs({ ...etl, targets: { a: 1 } }), ["etl"], "profiles.etl.targets: "],
    ["broken JSON", good.replace('"other": 1,', '"other": 1'), ["etl"], "o.json:3:3: This is not JSON"],
    ["an empty file", "", ["etl"], "The file is empty"],
    ["a dead address", good, ["etl", "--", "true"], "127.0.0.1:9 cannot be reached"],
    ["a tunnel", good, ["etl", "--tunnel"], "needs the cluster's credentials"],
    ["part of a session's id", good, ["etl", "--session", "f3ef"], "its whole id"],
    ["two sources", good, ["etl", "--stack", "dev"], "Give only one"],
    ["a format with a command", good, ["etl", "--format", "shell", "--", "true"], "Give only one"],
  ];
  for (const [title, content, args, words] of mistakes) {
    it(`explains ${title}, and shows no token`, async () => {
      const { code, stdout, output } = await connect(content, ...args);
      expect({ code, stdout, output }).toEqual({ code: 1, stdout: "", output: expect.stringContaining(words) });
      expect(output).not.toContain(TOKEN);
    });
  }
});
