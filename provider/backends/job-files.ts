import { createHash } from "node:crypto";
import fs from "node:fs/promises";
import { hasCode, messageOf, quote, SailError } from "../model/errors";
import { clusterOf, type Id } from "../model/ids";
import { jobFolder, MAX_FILE_BYTES, uploadedName } from "../model/runtimes/job-files";
import type { ObjectRef, Observed, WantedObject } from "../model/objects";
import { resourceShape } from "../control-plane/records/shapes";
import type { ResourceRecord, Resource } from "../model/records";
import type { Backend } from "./backend";
import { checkDocument, requireReadable } from "./documents";

/** A cluster's workspace: a bucket or a folder. Names are relative to it. */
export interface Workspace {
  /** The SHA-256 of a file that `put` wrote, something else if it has been altered, or `undefined` if it is gone. */
  digestOf(name: string): Promise<string | undefined>;
  put(name: string, content: Buffer, sha256: string): Promise<void>;
  hasFolder(name: string): Promise<boolean>;
  removeFolder(name: string): Promise<void>;
}

const KIND = "Workspace folder";

interface WantedFiles extends WantedObject {
  readonly state: Readonly<Record<string, string>>;
  /** The local path of each file. */
  readonly sources: Readonly<Record<string, string>>;
}

/** Reads a file that a user's inputs name. The error is about the file, and has no field yet. */
export async function readLocalFile(file: string): Promise<{ content: Buffer; sha256: string }> {
  const unusable = (why: string, fix: string): SailError =>
    new SailError("job.invalid", { problem: `${quote(file)} ${why}.`, fix });
  try {
    const stats = await fs.stat(file);
    if (!stats.isFile()) throw unusable("is not a file", "Name a file.");
    if (stats.size > MAX_FILE_BYTES) throw unusable("is over 256 MiB", "Put it in S3, and give its URI.");
    const content = await fs.readFile(file);
    return { content, sha256: createHash("sha256").update(content).digest("hex") };
  } catch (error) {
    if (error instanceof SailError) throw error;
    if (hasCode(error, "ENOENT")) throw unusable("does not exist", `Correct the path. It starts at ${process.cwd()}.`);
    throw unusable(`cannot be read: ${messageOf(error)}`, "Check its permissions.");
  }
}

function wantedFiles({ id, record }: Resource<"job">): WantedFiles {
  const files = Object.entries(record.files ?? {}).map(([source, sha256]) => ({
    source,
    sha256,
    name: uploadedName(source, sha256),
  }));
  return {
    kind: KIND,
    name: jobFolder(id.key),
    state: Object.fromEntries(files.map(({ name, sha256 }) => [name, sha256])),
    sources: Object.fromEntries(files.map(({ name, source }) => [name, source])),
  };
}

/** Adds to a backend the one object that a job has on every kind of cluster: the copies of its local files. */
export function withJobFiles(backend: Backend, open: (uri: string) => Promise<Workspace>): Backend {
  /** With the cluster's record gone, nothing says where the workspace is. */
  async function workspaceOf(id: Id): Promise<Workspace | undefined> {
    const document = await backend.records.get(clusterOf(id));
    const cluster = document && checkDocument<ResourceRecord<"cluster">>(document, resourceShape(document.address));
    const uri = requireReadable(cluster)?.value.resolved.workspaceUri;
    return uri === undefined ? undefined : open(uri);
  }

  async function observe(
    id: Id,
    { name: folder, state }: ObjectRef & Partial<WantedObject>,
  ): Promise<Observed | undefined> {
    const names = Object.keys(state ?? {});
    if (state && names.length === 0) return { state };
    const workspace = await workspaceOf(id);
    if (!state) return (await workspace?.hasFolder(folder)) ? { state: {} } : undefined;
    // Files of earlier versions are no drift: a run may still need them.
    const digests = await Promise.all(
      names.map(async (name) => [name, await workspace?.digestOf(`${folder}/${name}`)] as const),
    );
    return { state: Object.fromEntries(digests) };
  }

  async function upload(
    id: Id,
    { name: folder, state, sources }: WantedFiles,
    observed: Observed | undefined,
  ): Promise<void> {
    const workspace = await workspaceOf(id);
    for (const [name, source] of Object.entries(sources)) {
      if ((observed?.state as WantedFiles["state"] | undefined)?.[name] === state[name]) continue;
      const { content, sha256 } = await readLocalFile(source);
      if (sha256 !== state[name]) {
        const problem = `${quote(source)} is no longer the file that the job was saved with.`;
        throw new SailError("job.invalid", { problem, fix: "Run `pulumi up` in the job's stack." });
      }
      await workspace?.put(`${folder}/${name}`, content, sha256);
    }
  }

  const forJobs: Pick<Backend, "desired" | "owned" | "observe" | "apply" | "remove"> = {
    desired: async (resource) => (resource.kind === "job" ? [wantedFiles(resource)] : backend.desired(resource)),
    owned: (id) => (id.kind === "job" ? [{ kind: KIND, name: jobFolder(id.key) }] : backend.owned(id)),
    observe: (id, object) => (object.kind === KIND ? observe(id, object) : backend.observe(id, object)),
    apply: (id, object, observed) =>
      object.kind === KIND ? upload(id, object as WantedFiles, observed) : backend.apply(id, object, observed),
    remove: async (id, object) =>
      object.kind === KIND ? (await workspaceOf(id))?.removeFolder(object.name) : backend.remove(id, object),
  };
  return Object.assign(Object.create(backend) as Backend, forJobs);
}
