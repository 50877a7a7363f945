import { createHash } from "node:crypto";
import fs from "node:fs/promises";
import os from "node:os";
import path from "node:path";
import { asSailError, hasCode, messageOf, type Problem, quote, SailError } from "../model/errors";
import { checkRequirementsFile } from "../model/libraries/requirements";
import { MAX_FILE_BYTES } from "../model/runtimes/job-files";
import { decodeText } from "../model/text-files";
import type { Kind } from "../model/types.generated";
import { descriptions } from "../resources";
import { checkInputs } from "../schema/check";
import type { Description } from "../schema/description";
import { localFilesIn } from "../schema/inspect";

/** Reads a file that a user's inputs name. The error is about the file, and has no field yet. */
export async function readLocalFile(
  file: string,
  code = "value.invalid",
): Promise<{ content: Buffer; sha256: string }> {
  const unusable = (why: string, fix: string): SailError =>
    new SailError(code, { problem: `${quote(file)} ${why}.`, fix });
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

export interface LocalFiles {
  /** The SHA-256 of each file, by its path as the inputs have it. */
  readonly digests: Record<string, string>;
  readonly problems: Problem[];
}

/** Reads the local files that checked inputs name, but for those in `known`, and checks the requirements among them. */
export async function readLocalFiles(
  description: Description,
  inputs: object,
  known: Record<string, string> = {},
): Promise<LocalFiles> {
  const result: LocalFiles = { digests: {}, problems: [] };
  for (const { field, file } of localFilesIn(description.inputs, inputs)) {
    const digest = known[file];
    try {
      const { content, sha256 } =
        digest === undefined ? await readLocalFile(file) : { content: undefined, sha256: digest };
      if (content && /\.(txt|in)$/.test(file)) checkRequirementsFile(decodeText(content), path.basename(file));
      result.digests[file] = sha256;
    } catch (error) {
      result.problems.push(...asSailError(error).problems.map(({ problem, fix }) => ({ field, problem, fix })));
    }
  }
  return result;
}

/** The same for some inputs as a user wrote them. Only the problems of the files' contents are reported. */
export function filesNamedBy(kind: Kind, given: object): Promise<LocalFiles> {
  const context = { baseDir: process.cwd(), homeDir: os.homedir() };
  return readLocalFiles(descriptions[kind], checkInputs(descriptions[kind], given, context).inputs);
}
