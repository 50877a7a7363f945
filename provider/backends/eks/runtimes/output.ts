import { gunzipSync, gzipSync } from "node:zlib";
import type { Address } from "../../../model/ids";
import { FORMAT, type Stored } from "../../../model/records";
import type { DocumentStore } from "../../backend";
import type { EngineRef } from "../../launcher";
import type { Stretch } from "../../output-text";
import { retryOnConflict } from "../../../io/waiting";

/** How much of a runner's output outlives its pod. All runs in the history share the cluster's etcd. */
export const KEPT_BYTES = 128 * 1024;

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

export function outputAddress(cluster: string, { key }: EngineRef): Address {
  return { cluster, kind: "output", key };
}

export async function keepOutput(
  records: DocumentStore,
  cluster: string,
  engine: EngineRef,
  tail: Stretch,
): Promise<void> {
  const address = outputAddress(cluster, engine);
  const gzip = gzipSync(tail.data).toString("base64");
  const record: OutputRecord = { format: FORMAT, group: engine.group, start: tail.start, gzip };
  await retryOnConflict(async () => records.put(address, record, (await records.get(address))?.version));
}

export async function keptOutput(records: DocumentStore, cluster: string, engine: EngineRef): Promise<Stretch> {
  const record = (await records.get(outputAddress(cluster, engine)))?.value as OutputRecord | undefined;
  if (!record) return NO_OUTPUT;
  return { start: record.start, data: gunzipSync(Buffer.from(record.gzip, "base64"), { maxOutputLength: KEPT_BYTES }) };
}
