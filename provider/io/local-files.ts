import { createHash } from "node:crypto";
import fs from "node:fs/promises";
import { hasCode, messageOf, quote, SailError } from "../model/errors";
import { MAX_FILE_BYTES } from "../model/runtimes/job-files";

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
