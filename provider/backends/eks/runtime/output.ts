import { gunzipSync, gzipSync } from "node:zlib";
import type { Address } from "../../../model/ids";
import { FORMAT, type Stored } from "../../../model/records";
import type { Store } from "../../backend";
import type { EngineRef } from "../../launcher";
import { retryOnConflict } from "../../waiting";

/** How much of a runner's output outlives its pod. All runs in the history share the cluster's etcd. */
export const KEPT_BYTES = 128 * 1024;

/** A stretch of a runner's output, which begins at the byte `start`. */
export interface Stretch {
  readonly start: number;
  readonly data: Buffer;
}

export interface OutputText {
  readonly text: string;
  readonly next: number;
}

interface OutputRecord extends Stored {
  readonly start: number;
  readonly gzip: string;
}

export const NO_OUTPUT: Stretch = { start: 0, data: Buffer.alloc(0) };

export const endOffset = ({ start, data }: Stretch): number => start + data.length;

/** The last bytes that are worth keeping, once `more` has come. */
export function extended(tail: Stretch, more: Stretch): Stretch {
  const whole = more.start === endOffset(tail) ? Buffer.concat([tail.data, more.data]) : more.data;
  const data = whole.subarray(-KEPT_BYTES);
  return { start: endOffset(more) - data.length, data };
}

const isContinuation = (byte: number | undefined): boolean => byte !== undefined && byte >> 6 === 0b10;

/** How many bytes at the end begin a UTF-8 character without finishing it. */
function unfinished(data: Buffer): number {
  let count = 1;
  while (count < 4 && isContinuation(data.at(-count))) count++;
  const leadingOnes = Math.clz32(~((data.at(-count) ?? 0) << 24));
  return leadingOnes > count && leadingOnes <= 4 ? count : 0;
}

/** What a reader who has come to the byte `from` sees next. It is told of a gap, and never gets half a character. */
export function textFrom(stretch: Stretch, from: number): OutputText {
  let first = Math.max(0, from - stretch.start);
  if (from < stretch.start) while (first < 3 && isContinuation(stretch.data[first])) first++;
  const last = stretch.data.length - unfinished(stretch.data);
  if (last <= first) return { text: "", next: from };
  const missed = stretch.start + first - from;
  const gap = missed > 0 ? `${from > 0 ? "\n" : ""}[${missed} bytes of output were not kept]\n` : "";
  return { text: gap + stretch.data.toString("utf8", first, last), next: stretch.start + last };
}

export function outputAddress(cluster: string, { key }: EngineRef): Address {
  return { cluster, kind: "output", key };
}

export async function keepOutput(records: Store, cluster: string, engine: EngineRef, tail: Stretch): Promise<void> {
  const address = outputAddress(cluster, engine);
  const gzip = gzipSync(tail.data).toString("base64");
  const record: OutputRecord = { format: FORMAT, group: engine.group, start: tail.start, gzip };
  await retryOnConflict(async () => records.put(address, record, (await records.get(address))?.version));
}

export async function keptOutput(records: Store, cluster: string, engine: EngineRef): Promise<Stretch> {
  const record = (await records.get(outputAddress(cluster, engine)))?.value as OutputRecord | undefined;
  if (!record) return NO_OUTPUT;
  return { start: record.start, data: gunzipSync(Buffer.from(record.gzip, "base64"), { maxOutputLength: KEPT_BYTES }) };
}
