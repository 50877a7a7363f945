import os from "node:os";
import path from "node:path";
import { readLocalFile } from "../../backends/job-files";
import { checkInputs } from "../../schema/check";
import { type Description, localFilesIn } from "../../schema/description";
import { asSailError, type Problem } from "../../model/errors";
import { checkRequirementsFile, decodeText } from "../../model/libraries/requirements";
import { descriptions } from "../../resources";
import type { Kind } from "../../model/types.generated";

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
