// Makes the edits of the contributor's guide in a copy of the source, and uses the result as a program would.
import fs from "node:fs";
import path from "node:path";
import { expect } from "expect";
import { baseNameOf, kubectl, kubeObject } from "../support/cloud";
import { readProjectFile, sideOf } from "../support/docs";
import { eksCluster, failureOf } from "../support/clusters";
import { CHECKOUT, succeed } from "../support/pulumi";
import { scratchFolder } from "../support/setup";

const COPIED = [
  "provider",
  "sdk/nodejs",
  "scripts",
  "docs/reference",
  "package.json",
  "tsconfig.json",
  "tsconfig.build.json",
];

describe("the guide to adding a field and a resource", () => {
  const edited = new Set();
  let copy, plane, cluster;

  before(async () => {
    copy = scratchFolder("source");
    for (const name of COPIED) fs.cpSync(path.join(CHECKOUT, name), path.join(copy, name), { recursive: true });
    // Each package is linked, and not the folder, where the build keeps a stamp.
    fs.mkdirSync(path.join(copy, "node_modules"));
    for (const name of fs.readdirSync(path.join(CHECKOUT, "node_modules")).filter((each) => each !== ".cache")) {
      fs.symlinkSync(path.join(CHECKOUT, "node_modules", name), path.join(copy, "node_modules", name));
    }
    // A block is for the last file that the text names before a colon.
    const steps = /`(provider\/\S+\.ts)`[^.`]*:$|^```(ts|diff)\n(.*?)^```$/gms;
    let file;
    for (const [, named, language, text] of readProjectFile("docs/contributing/extending.md").matchAll(steps)) {
      if (named) {
        edited.add(named);
        file = path.join(copy, named);
      } else if (language === "ts") fs.writeFileSync(file, text);
      else {
        const source = fs.readFileSync(file, "utf8");
        expect(source).toContain(sideOf(text, "-"));
        fs.writeFileSync(file, source.replace(sideOf(text, "-"), sideOf(text, "+")));
      }
    }
    await succeed("tsx", ["scripts/generate/main.ts"], { cwd: copy });
    await succeed("node", ["scripts/build.mjs"], { cwd: copy });
    plane = new (await import(path.join(copy, "dist/sdk/nodejs/index.js"))).ControlPlane();
    cluster = await plane.createCluster(eksCluster());
  });

  after(() => cluster && plane.deleteCluster(cluster.id));

  it("edits one file for the field and three for the resource, and the rest is generated", () => {
    expect(edited.size).toBe(4);
    for (const name of ["schema.json", "catalogue.schema.json", "docs/reference/resources.md"]) {
      expect(fs.readFileSync(path.join(copy, name), "utf8")).toMatch(/steward.*Runbook|Runbook.*steward/s);
    }
  });

  it("gives a field that is checked and stored", async () => {
    const inputs = { clusterId: cluster.id, name: "lake", uri: "s3://acme-lake/events" };
    expect(await failureOf(plane.createDataTarget({ ...inputs, steward: 1 }))).toMatchObject({ field: "steward" });
    const { id } = await plane.createDataTarget({ ...inputs, steward: "growth" });
    expect(await plane.listDataTargets(cluster.id)).toMatchObject([{ steward: "growth" }]);
    await plane.deleteDataTarget(id);
  });

  it("gives a resource whose object is made, repaired and deleted", async () => {
    const runbook = await plane.createRunbook({ clusterId: cluster.id, name: "daily", text: "Rerun it." });
    const name = `text-${runbook.id.split("/").at(-1)}`;
    const object = `configmap ${name} -n ${baseNameOf(cluster)}`;
    kubectl(`delete ${object}`);
    expect((await plane.detectDrift(cluster.id)).resources).toMatchObject([
      { type: "Runbook", objects: [{ name, status: "missing" }] },
    ]);
    await plane.updateRunbook(runbook.id, { text: "Call growth." });
    expect(kubeObject(object).data).toEqual({ text: "Call growth." });
    await plane.deleteRunbook(runbook.id);
    expect(kubeObject(object)).toBeUndefined();
  });
});
