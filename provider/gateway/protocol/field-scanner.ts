import { type Field, fieldsOf, headerAt } from "./protobuf";

/** What to do at each path of field numbers, such as `3.2.5`. Every other field is skipped. */
export type ScanPlan = ReadonlyMap<string, "read" | "enter" | "note">;

/** The content of the `read` fields is kept. Of the `noted` ones, only that they are there. */
export function scanPlan(read: readonly string[], noted: readonly string[] = []): ScanPlan {
  const parentsOf = (path: string): string[] => [...path.matchAll(/\./g)].map(({ index }) => path.slice(0, index));
  return new Map([
    ...noted.map((path) => [path, "note"] as const),
    ...[...read, ...noted].flatMap(parentsOf).map((path) => [path, "enter"] as const),
    ...read.map((path) => [path, "read"] as const),
  ]);
}

/** Picks fields out of a protobuf message as it streams past. A message can have 128 MiB, so the rest is dropped. */
export class FieldScanner {
  private readonly found = new Map<string, Field[]>();
  /** The nested messages around the next field, outermost first. */
  private readonly within: { readonly path: string; readonly end: number }[] = [];
  /** The bytes from `position` on. */
  private pending: Buffer[] = [];
  private received = 0;
  /** Where the next field starts. */
  private position = 0;
  /** How much must have been received before it is worth looking again. */
  private awaited = 0;

  constructor(private readonly plan: ScanPlan) {}

  push(chunk: Buffer): void {
    const fresh = chunk.subarray(Math.max(0, this.position - this.received));
    this.received += chunk.length;
    if (fresh.length > 0) this.pending.push(fresh);
    if (fresh.length === 0 || this.received < this.awaited) return;
    let bytes = this.pending.length === 1 ? fresh : Buffer.concat(this.pending);
    for (let taken = this.take(bytes); taken > 0; taken = this.take(bytes)) {
      this.position += taken;
      bytes = bytes.subarray(taken);
    }
    this.pending = bytes.length > 0 ? [bytes] : [];
  }

  has(path: string): boolean {
    return this.found.has(path);
  }

  all(path: string): Buffer[] {
    return this.found.get(path)?.flatMap(({ bytes }) => bytes ?? []) ?? [];
  }

  text(path: string): string | undefined {
    return this.all(path).at(-1)?.toString();
  }

  integer(path: string): number | undefined {
    return this.found.get(path)?.at(-1)?.integer;
  }

  /** Deals with the field at the start of `bytes`. Returns how far on the next one is, or 0 if it needs more bytes. */
  private take(bytes: Buffer): number {
    const header = headerAt(bytes, 0);
    if (!header) return 0;
    while ((this.within.at(-1)?.end ?? Infinity) <= this.position) this.within.pop();
    const parent = this.within.at(-1);
    const path = parent ? `${parent.path}.${header.number}` : String(header.number);
    const action = this.plan.get(path);
    if (action === "read" && header.end > bytes.length) {
      this.awaited = this.position + header.end;
      return 0;
    }
    if (!action) return header.end;
    const fields = this.found.get(path) ?? [];
    this.found.set(path, fields);
    if (action === "read") fields.push(...fieldsOf(bytes.subarray(0, header.end)));
    if (action !== "enter" || header.start === undefined) return header.end;
    this.within.push({ path, end: this.position + header.end });
    return header.start;
  }
}
