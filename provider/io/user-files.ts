import fs from "node:fs";
import { hasCode, messageOf, quote, SailError } from "../model/errors";

const CHUNK_BYTES = 64 * 1024;

/** Reads a file that a user names, which may be a pipe, and gives up as soon as it is over `maxMiB`. */
export function readUserFile(file: string, maxMiB: number, code: string): Buffer {
  const chunks: Buffer[] = [];
  let descriptor: number | undefined;
  try {
    descriptor = fs.openSync(file, "r");
    for (let size = 0; size <= maxMiB * 1024 * 1024;) {
      const chunk = Buffer.alloc(CHUNK_BYTES);
      const count = fs.readSync(descriptor, chunk);
      if (count === 0) return Buffer.concat(chunks);
      chunks.push(Buffer.from(chunk.subarray(0, count)));
      size += count;
    }
  } catch (error) {
    const [why, fix] = hasCode(error, "ENOENT", "ENOTDIR")
      ? ["does not exist", `Correct the path. It starts at ${process.cwd()}.`]
      : hasCode(error, "EISDIR")
        ? ["is a folder", "Name a file."]
        : [`cannot be read: ${messageOf(error)}`, "Check its permissions."];
    throw new SailError(code, { problem: `${quote(file)} ${why}.`, fix });
  } finally {
    if (descriptor !== undefined) fs.closeSync(descriptor);
  }
  throw new SailError(code, {
    problem: `${quote(file)} is over ${maxMiB} MiB.`,
    fix: "Check that it is the right file, or make it smaller.",
  });
}
