import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { expect } from "expect";
import { expectSettled, HookStack } from "../../support/hooks";
import { failureOf, localCluster, uniqueName } from "../../support/clusters";
import { scratchFolder } from "../../support/setup";

describe("the records of a local cluster", () => {
  const stack = new HookStack();
  let cluster;
  const profile = (args = {}) => stack.profile(uniqueName("etl"), { clusterId: cluster.id, ...args });
  const fileOf = (resource, area) => {
    const [clusterKey, kind, key] = resource.id.split(":").at(-1).split("/");
    return path.join(cluster.args.local.dir, clusterKey, area, kind, `${key}.json`);
  };

  before(async () => {
    cluster = await stack.cluster(localCluster());
  });
  after(async () => {
    await stack.destroy();
    const { dir } = cluster.args.local;
    expect(fs.existsSync(dir) ? fs.readdirSync(dir) : []).toEqual([]);
  });

  it("keeps the token and env values apart from the record, in a file that only its owner can read", async () => {
    const etl = await profile({ env: { KEY: "first-value" } });
    await etl.edit({ env: { KEY: "second-value" } });
    const [record, vault] = ["records", "vault"].map((area) => fs.readFileSync(fileOf(etl, area), "utf8"));

    expect(record).not.toMatch(new RegExp(`-value|${etl.state.connection.token}`));
    expect(vault).toContain("second-value");
    expect(vault).not.toContain("first-value");
    expect(fs.statSync(fileOf(etl, "vault")).mode & 0o777).toBe(0o600);
  });

  it("reports lost secrets as drift, and writes them again", async () => {
    const etl = await profile({ env: { KEY: "value" } });
    fs.rmSync(fileOf(etl, "vault"));
    expect(await etl.refresh()).toEqual([
      "Its stored secret inputs are missing",
      "Its token is missing or out of date",
    ]);
    await etl.up();
    await expectSettled(etl);
  });

  it("neither reads, rewrites nor deletes a record of a later format", async () => {
    const etl = await profile();
    const file = fileOf(etl, "records");
    const text = fs.readFileSync(file, "utf8");
    const later = JSON.stringify({ ...JSON.parse(text), format: 2 });
    fs.writeFileSync(file, later);
    for (const operation of [() => etl.refresh(), () => etl.edit({ maxRuntimes: 1 }), () => etl.destroy()]) {
      expect((await failureOf(operation())).message).toMatch(/format 2.*Upgrade pulumi-sail.*record\.newer_format/);
    }
    expect(fs.readFileSync(file, "utf8")).toBe(later);
    fs.writeFileSync(file, text);
  });

  it("does not take a damaged record for a missing one, nor quote it", async () => {
    const etl = await profile({ env: { KEY: "hunter2" } });
    const file = fileOf(etl, "vault");
    const text = fs.readFileSync(file, "utf8");
    fs.writeFileSync(file, text.replace('"hunter2"', "hunter2"));
    const { message } = await failureOf(etl.refresh());
    fs.writeFileSync(file, text);
    expect(message).toContain("record.corrupt");
    expect(message).not.toContain("hunter2");
  });

  it("takes a folder as a target, and leaves its data alone", async () => {
    const folder = scratchFolder("my data");
    fs.writeFileSync(path.join(folder, "part.parquet"), "data");
    const lake = await stack.target("folder", { clusterId: cluster.id, uri: folder });
    expect(lake.state.uri).toBe(pathToFileURL(folder).href);
    await expectSettled(lake);
    await lake.destroy();
    expect(fs.readdirSync(folder)).toEqual(["part.parquet"]);
  });

  it("says so when local.dir cannot be a folder", async () => {
    const file = path.join(scratchFolder(), "file");
    fs.writeFileSync(file, "");
    const error = await failureOf(stack.cluster(localCluster({ local: { dir: file } })));
    expect(error.message).toMatch(/^local\.dir: .*local\.storage_failed/);
  });

  it("plans a replacement when a profile's cluster changes", async () => {
    const other = await stack.cluster(localCluster());
    const etl = await profile();
    expect((await etl.plan({ clusterId: other.id })).step).toBe("replace");
    await etl.edit({ clusterId: other.id });
    expect(etl.id.startsWith(other.id)).toBe(true);
    await expectSettled(etl);
  });
});
