// What the gateway asks Sail about files and tables. The numbers are those of the fields in Spark Connect's messages.
import { executePlan, requireOk, runSql } from "../engine/commands";
import { type Answer, messageIn } from "../engine/connection";
import type { EngineSession } from "../engine/session";
import { allAt, bytesAt, encode, nested, partAt } from "../protocol/protobuf";

/** Where an AnalyzePlanRequest has the relation whose files it asks for. */
export const INPUT_FILES = [9, 1, 1];

/** The URIs in an answer to `INPUT_FILES`, in order. A very long list lacks its end, and a failed call has none. */
export function filesIn({ message }: Answer): string[] {
  const files = partAt(message, 7);
  return files ? allAt(files, 1).map(String) : [];
}

/** The plain files that a relation reads. Those of Delta and Iceberg are left out. */
export async function filesReadBy(session: EngineSession, relation: Buffer): Promise<string[]> {
  return filesIn(await session.request("AnalyzePlan", nested(INPUT_FILES, relation)));
}

export function filesOfView(session: EngineSession, name: string): Promise<string[]> {
  return filesReadBy(session, nested([2, 1, 1], name));
}

/** Sail does not list a folder whose files differ in their partition columns or compression, and says only that. */
export type Listing = readonly string[] | "mixed";

/** The files in a folder and below it, less those that start with `_` or `.`. */
export async function filesUnder(session: EngineSession, path: string): Promise<Listing> {
  const read = nested([2, 2], encode({ 1: "binaryFile", 4: path.endsWith("/") ? path : `${path}/` }));
  const answer = await session.request("AnalyzePlan", nested(INPUT_FILES, read));
  if (/mixed|partition/i.test(messageIn(answer.status))) return "mixed";
  requireOk(answer, "list the files that it would overwrite");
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
export async function describeTable(session: EngineSession, name: string): Promise<TableFacts | undefined> {
  const what = "describe the table that it would overwrite";
  const described = await runSql(session, `DESCRIBE TABLE EXTENDED ${name}`);
  if (/not.found|not exist/i.test(messageIn(described.status))) return undefined;
  const rows = bytesAt(requireOk(described, what), 5, 1) ?? "";
  // As `df.show()` prints them, which spares the gateway a reader for Arrow.
  const shown = await executePlan(session, nested([1, 20], encode({ 1: rows, 2: 1 << 20, 3: 0 })));
  const [columns = "", details = ""] = requireOk(shown, what).toString().split("|# Detailed Table Information");
  const value = (label: string): string | undefined =>
    new RegExp(`^\\|${label} *\\|(.*)\\|NULL *\\|$`, "m").exec(details)?.[1]?.trimEnd();
  return {
    format: value("Provider"),
    location: value("Location"),
    isPartitioned: columns.includes("|# Partition Information"),
    properties: value("Table Properties") ?? "",
  };
}
