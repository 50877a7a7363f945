// A runner's output is read by byte offset. When its start is dropped, a second file says how many bytes that was.
import fs from "node:fs/promises";
import { StringDecoder } from "node:string_decoder";
import { unlessMissing, writeAtomically } from "./store";

const MAX_BYTES = 64 << 20;
const KEPT_BYTES = 16 << 20;
const READ_BYTES = 1 << 20;

const droppedFile = (file: string): string => `${file}.dropped`;

async function droppedBytes(file: string): Promise<number> {
  return Number(await unlessMissing(fs.readFile(droppedFile(file), "utf8"))) || 0;
}

async function bytesAt(file: string, position: number, length: number): Promise<Buffer> {
  const handle = await unlessMissing(fs.open(file));
  if (!handle) return Buffer.alloc(0);
  const read = handle.read(Buffer.allocUnsafe(length), 0, length, position);
  const { buffer, bytesRead } = await read.finally(() => handle.close());
  return buffer.subarray(0, bytesRead);
}

export async function readOutput(file: string, from: number): Promise<{ text: string; next: number }> {
  const dropped = await droppedBytes(file);
  if (from < dropped) return { text: `[${dropped - from} bytes of output were dropped]\n`, next: dropped };
  const bytes = await bytesAt(file, from - dropped, READ_BYTES);
  // A character that is cut in two is left for the next read.
  const text = new StringDecoder().write(bytes);
  const isCut = text !== bytes.toString();
  const length = isCut ? bytes.findLastIndex((byte) => byte >= 0xc0) : bytes.length;
  return { text, next: from + length };
}

/** Cuts long output down to its end. It is done in place, because the runner holds it open for appending. */
export async function trimOutput(file: string): Promise<void> {
  const size = (await unlessMissing(fs.stat(file)))?.size ?? 0;
  if (size <= MAX_BYTES) return;
  const kept = await bytesAt(file, size - KEPT_BYTES, 2 * KEPT_BYTES);
  await fs.truncate(file);
  await fs.appendFile(file, kept);
  await writeAtomically(droppedFile(file), String((await droppedBytes(file)) + size - KEPT_BYTES));
}

export async function removeOutput(file: string): Promise<void> {
  await Promise.all([file, droppedFile(file)].map((each) => fs.rm(each, { force: true })));
}
