// Records a fixture: scripts/with-rig tsx tests/compatibility/record.ts FIXTURE [BUILT_CHECKOUT]
// It deploys the fixture's program with that checkout's code, and keeps what was stored.
import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { baseNameOf, kubeObject } from "../support/cloud";
import { CHECKOUT } from "../support/pulumi";
import { FIXTURES, historyOf, lastingNames, machineFacts, projectOf, substituted } from "./fixture";

const [fixture, checkout = CHECKOUT] = process.argv.slice(2);
const file = path.join(FIXTURES, fixture ?? "", "stored.json");

function localRecords(dir: string) {
  const names = fs
    .readdirSync(dir, { recursive: true })
    .filter((name) => /^[^/]+\/(records|vault)\/.*\.json$/.test(name));
  return Object.fromEntries(
    names.sort().map((name) => [name, JSON.parse(fs.readFileSync(path.join(dir, name), "utf8"))]),
  );
}

function eksRecords(clusterId: string) {
  const { items } = kubeObject(`configmaps,secrets -n ${baseNameOf({ id: clusterId })} -l pulumi-sail/record`);
  const decoded = (kind, text) => JSON.parse(Buffer.from(text, kind === "Secret" ? "base64" : "utf8").toString());
  return items.map(({ kind, metadata: { name, namespace, labels }, data }) => ({
    kind,
    metadata: { name, namespace, labels },
    documents: Object.fromEntries(Object.entries(data).map(([key, text]) => [key, decoded(kind, text)])),
  }));
}

async function stateOf(project) {
  const state = JSON.parse((await project.pulumi("stack", "export", "--show-secrets")).stdout);
  // These say where the program's files were.
  for (const resource of state.deployment.resources) {
    delete resource.sourcePosition;
    delete resource.stackTrace;
  }
  return state;
}

async function main() {
  if (!fixture || fs.existsSync(file)) throw new Error("Name a fixture that has a program and no stored.json yet.");
  const project = await projectOf(fixture);
  const link = path.join(project.dir, "node_modules", "pulumi-sail");
  fs.rmSync(link);
  fs.symlinkSync(path.resolve(checkout), link);
  const plane = new (createRequire(`${project.dir}/`)("pulumi-sail").ControlPlane)();
  try {
    await project.up();
    const outputs = await project.outputs();
    const { clusterId, jobId } = outputs.local;
    const since = new Date().toISOString();
    await plane.waitForRun(clusterId, (await plane.startRun(jobId)).id);
    await plane.closeSession(clusterId, (await plane.startSession((await plane.describeJob(jobId)).profileId)).id);

    const stored = {
      outputs,
      history: await historyOf(plane, clusterId, { since, until: new Date().toISOString() }),
      names: await lastingNames(outputs.eks),
      localRecords: localRecords(project.env.FIXTURE_DIR),
      eksRecords: eksRecords(outputs.eks.clusterId),
      state: await stateOf(project),
    };
    const facts = await machineFacts(project, Number(new URL(outputs.local.sparkRemote).port));
    const pairs = Object.entries(facts).map(([standIn, real]) => [real, standIn]);
    fs.writeFileSync(file, JSON.stringify(substituted(stored, pairs), null, 2));
  } finally {
    await project.destroy();
  }
}

void main();
