// What recording a fixture and restoring one have in common.
import fs from "node:fs";
import path from "node:path";
import { inspectImage } from "../rig/registry";
import { objectsOf } from "../support/cloud";
import { Project } from "../support/pulumi";
import { scratchFolder } from "../support/setup";

export const FIXTURES = path.join(__dirname, "fixtures");

/** A project with a fixture's program, and a new folder for its local cluster. */
export async function projectOf(fixture: string) {
  const project = await Project.create({ compiled: true });
  project.env.FIXTURE_DIR = scratchFolder("cluster");
  for (const name of ["index.js", "report.py"]) {
    project.write(name, fs.readFileSync(path.join(FIXTURES, fixture, name), "utf8"));
  }
  return project;
}

/** What differs from one machine to the next, by the text that stands for it in a fixture. */
export async function machineFacts(project, port: number) {
  const digestOf = async (repository, tag) => (await inspectImage(repository, tag, "amd64")).digest;
  return {
    "/fixture/clusters": project.env.FIXTURE_DIR,
    "registry.example": process.env.RIG_REGISTRY,
    "sha256:of-python": await digestOf("library/python", "3.14-slim"),
    "sha256:of-node": await digestOf("library/node", "24-slim"),
    "99999": String(port),
  };
}

/** Replaces whole words in the JSON of a value. */
export function substituted(value, pairs: string[][]) {
  const swap = (text, [from, to]) =>
    text.replace(new RegExp(`(?<!\\w)${from.replace(/\W/g, "\\$&")}(?!\\w)`, "g"), () => to);
  return JSON.parse(pairs.reduce(swap, JSON.stringify(value)));
}

/** What a user can ask about the past. */
export async function historyOf(plane, clusterId: string, period) {
  return {
    runs: await plane.listRuns(clusterId),
    sessions: await plane.listSessions(clusterId, { ended: true }),
    usage: await plane.getUsage(clusterId, period),
  };
}

/** The names of what is in Kubernetes and AWS, less those that each release or each create chooses anew. */
export async function lastingNames({ clusterId, profileId }) {
  const all = [...(await objectsOf({ id: clusterId })), ...(await objectsOf({ id: profileId }))];
  return [...new Set(all)].filter((name) => !/^configmap\/gateway-|:podidentityassociation\//.test(name)).sort();
}
