// What the gateway asks Sail about a session. The numbers are those of the fields in Spark Connect's messages.
import { type Answer, messageIn } from "./engine-connection";
import { isOk } from "./grpc";
import type { LiveSession } from "./live-session";
import { allAt, bytesAt, encode, nested, pairOf } from "./protobuf";

/** Where an AnalyzePlanRequest has the relation whose files it asks for. */
export const INPUT_FILES = [9, 1, 1];

const NOTHING = Buffer.alloc(0);

/** The values of those that have one. */
export async function settingsOf(session: LiveSession, names: readonly string[]): Promise<Map<string, string>> {
  const keys = Buffer.concat(names.map((name) => encode({ 1: name })));
  const { message } = await session.ask("Config", nested([3, 4], keys));
  const pairs = allAt(message, 2).map(pairOf);
  return new Map(pairs.filter(([, value]) => value !== ""));
}

export function runSql(session: LiveSession, statement: string): Promise<Answer> {
  return session.ask("ExecutePlan", nested([3, 2, 5, 1], statement));
}

export function filesIn({ status, message }: Answer): string[] | undefined {
  return isOk(status) ? allAt(bytesAt(message, 7) ?? NOTHING, 1).map(String) : undefined;
}

/** The URIs of the plain files that a relation reads, if Sail can tell. Those of Delta and Iceberg are left out. */
export async function filesReadBy(session: LiveSession, relation: Buffer): Promise<string[] | undefined> {
  return filesIn(await session.ask("AnalyzePlan", nested(INPUT_FILES, relation)));
}

/** The URIs of the files in a folder and below it, if Sail can tell. It leaves out those that start with `_` or `.`. */
export function filesUnder(session: LiveSession, path: string): Promise<string[] | undefined> {
  return filesReadBy(session, nested([2, 2], encode({ 1: "binaryFile", 4: path })));
}

export interface TableFacts {
  readonly format?: string;
  readonly location?: string;
  readonly isPartitioned: boolean;
  /** As `[name=value, ...]`. */
  readonly properties: string;
}

/** Gives `undefined` if Sail cannot tell. */
export async function describeTable(session: LiveSession, name: string): Promise<TableFacts | "absent" | undefined> {
  const described = await runSql(session, `DESCRIBE TABLE EXTENDED ${name}`);
  const rows = bytesAt(described.message, 5, 1);
  if (!rows) return /not.found|not exist/i.test(messageIn(described.status)) ? "absent" : undefined;
  // As `df.show()` prints them, which spares the gateway a reader for Arrow.
  const shown = await session.ask("ExecutePlan", nested([3, 1, 20], encode({ 1: rows, 2: 1 << 20, 3: 0 })));
  const [columns = "", details] = shown.message.toString().split("|# Detailed Table Information");
  if (details === undefined) return undefined;
  const value = (label: string): string | undefined =>
    new RegExp(`^\\|${label} *\\|(.*)\\|NULL *\\|$`, "m").exec(details)?.[1]?.trimEnd();
  return {
    format: value("Provider"),
    location: value("Location"),
    isPartitioned: columns.includes("|# Partition Information"),
    properties: value("Table Properties") ?? "",
  };
}
