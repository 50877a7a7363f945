// A runner's output is read by byte offset, from the files that its output/files.py writes.
import fs from "node:fs/promises";
import path from "node:path";
import {
  appendChunk,
  endOffset,
  NO_OUTPUT,
  type OutputChunk,
  type OutputText,
  READ_BYTES,
  textFrom,
} from "../../runner-output";
import { unlessMissing } from "../files/disk";

interface Part {
  readonly file: string;
  /** How many bytes of output came before it. */
  readonly start: number;
}

/** Earlier releases cut the first file in place, and noted here how many bytes they had dropped. */
const droppedFile = (first: string): string => `${first}.dropped`;

/** The files that are left of the output that began in `first`, oldest first. */
async function partsOf(first: string): Promise<Part[]> {
  const folder = path.dirname(first);
  const files = ((await unlessMissing(fs.readdir(folder))) ?? []).map((name) => path.join(folder, name));
  const dropped = Number(await unlessMissing(fs.readFile(droppedFile(first), "utf8"))) || 0;
  return files
    .filter((file) => file.replace(/\.\d+$/, "") === first)
    .map((file) => ({ file, start: file === first ? dropped : Number(path.extname(file).slice(1)) }))
    .sort((one, other) => one.start - other.start);
}

async function bytesAt(file: string, position: number, length: number): Promise<Buffer> {
  const handle = await unlessMissing(fs.open(file));
  if (!handle) return Buffer.alloc(0);
  const read = handle.read(Buffer.allocUnsafe(length), 0, length, position);
  const { buffer, bytesRead } = await read.finally(() => handle.close());
  return buffer.subarray(0, bytesRead);
}

export async function readOutput(first: string, from: number): Promise<OutputText> {
  const parts = await partsOf(first);
  let chunk: OutputChunk = { ...NO_OUTPUT, start: Math.max(from, parts[0]?.start ?? 0) };
  // A line, and even a character, may begin in one file and end in the next.
  for (const part of parts) {
    const [start, room] = [endOffset(chunk), READ_BYTES - chunk.data.length];
    if (start < part.start || room === 0) break;
    chunk = appendChunk(chunk, { start, data: await bytesAt(part.file, start - part.start, room) });
  }
  return textFrom(chunk, from);
}

/** For a runner that can no longer write. */
export async function appendOutput(first: string, text: string): Promise<void> {
  const last = (await partsOf(first)).at(-1);
  if (last) await fs.appendFile(last.file, text);
}

export async function removeOutput(first: string): Promise<void> {
  const files = [...(await partsOf(first)).map(({ file }) => file), droppedFile(first)];
  await Promise.all(files.map((file) => fs.rm(file, { force: true })));
}
