// What the gateway asks Sail about a session. The numbers are those of the fields in Spark Connect's messages.
import { randomUUID } from "node:crypto";
import { SailError } from "../../model/errors";
import { type Answer, messageIn } from "../proxy/engine-connection";
import { isOk } from "../protocol/grpc";
import type { LiveSession } from "../sessions/live-session";
import { allAt, bytesAt, encode, nested, pairOf, partAt } from "../protocol/protobuf";

/** Where an AnalyzePlanRequest has the relation whose files it asks for. */
export const INPUT_FILES = [9, 1, 1];

/** Throws, unless the call has succeeded. `what` follows "could not". */
export function succeeded(answer: Answer, what: string): Buffer {
  if (isOk(answer.status)) return answer.message;
  throw new SailError("runtime.call_failed", {
    problem: `The query was not run, because Sail could not ${what}: ${messageIn(answer.status)}.`,
    fix: "Correct that, or try again.",
  });
}

/** The values of those that have one. */
export async function settingsOf(session: LiveSession, names: readonly string[]): Promise<Map<string, string>> {
  const keys = Buffer.concat(names.map((name) => encode({ 1: name })));
  const answer = await session.ask("Config", nested([3, 4], keys));
  const pairs = allAt(succeeded(answer, "read the session's settings"), 2).map(pairOf);
  return new Map(pairs.filter(([, value]) => value !== ""));
}

/** Sail keeps a query until it is released, and releases only one that can be reattached to. */
async function execute(session: LiveSession, plan: Buffer): Promise<Answer> {
  const id = randomUUID();
  const answer = await session.ask("ExecutePlan", encode({ 3: plan, 5: nested([1], encode({ 1: 1 })), 6: id }));
  await session.ask("ReleaseExecute", encode({ 3: id, 5: "" }));
  return answer;
}

export function runSql(session: LiveSession, statement: string): Promise<Answer> {
  return execute(session, nested([2, 5, 1], statement));
}

/** The URIs in an answer to `INPUT_FILES`, in order. A very long list lacks its end, and a failed call has none. */
export function filesIn({ message }: Answer): string[] {
  const files = partAt(message, 7);
  return files ? allAt(files, 1).map(String) : [];
}

/** The plain files that a relation reads. Those of Delta and Iceberg are left out. */
export async function filesReadBy(session: LiveSession, relation: Buffer): Promise<string[]> {
  return filesIn(await session.ask("AnalyzePlan", nested(INPUT_FILES, relation)));
}

export function filesOfView(session: LiveSession, name: string): Promise<string[]> {
  return filesReadBy(session, nested([2, 1, 1], name));
}

/** Sail does not list a folder whose files differ in their partition columns or compression, and says only that. */
export type Listing = readonly string[] | "mixed";

/** The files in a folder and below it, less those that start with `_` or `.`. */
export async function filesUnder(session: LiveSession, path: string): Promise<Listing> {
  const read = nested([2, 2], encode({ 1: "binaryFile", 4: path.endsWith("/") ? path : `${path}/` }));
  const answer = await session.ask("AnalyzePlan", nested(INPUT_FILES, read));
  if (/mixed|partition/i.test(messageIn(answer.status))) return "mixed";
  succeeded(answer, "list the files that it would overwrite");
  return filesIn(answer);
}

export interface TableFacts {
  readonly format?: string;
  readonly location?: string;
  readonly isPartitioned: boolean;
  /** As `[name=value, ...]`. */
  readonly properties: string;
}

/** Gives `undefined` if there is no such table. */
export async function describeTable(session: LiveSession, name: string): Promise<TableFacts | undefined> {
  const what = "describe the table that it would overwrite";
  const described = await runSql(session, `DESCRIBE TABLE EXTENDED ${name}`);
  if (/not.found|not exist/i.test(messageIn(described.status))) return undefined;
  const rows = bytesAt(succeeded(described, what), 5, 1) ?? "";
  // As `df.show()` prints them, which spares the gateway a reader for Arrow.
  const shown = await execute(session, nested([1, 20], encode({ 1: rows, 2: 1 << 20, 3: 0 })));
  const [columns = "", details = ""] = succeeded(shown, what).toString().split("|# Detailed Table Information");
  const value = (label: string): string | undefined =>
    new RegExp(`^\\|${label} *\\|(.*)\\|NULL *\\|$`, "m").exec(details)?.[1]?.trimEnd();
  return {
    format: value("Provider"),
    location: value("Location"),
    isPartitioned: columns.includes("|# Partition Information"),
    properties: value("Table Properties") ?? "",
  };
}
