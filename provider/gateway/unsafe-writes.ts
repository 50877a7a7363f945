// The overwrites for which Sail deletes data that Spark keeps.
import path from "node:path/posix";
import { unescape } from "node:querystring";
import { quote, SailError } from "../model/errors";
import { same } from "../model/json";
import type { LiveSession } from "./live-session";
import type { Overwrite } from "./overwrites";
import { describeTable, filesReadBy, filesUnder, settingsOf, type TableFacts } from "./questions";
import type { WriteInput } from "./write-input";

const OVERWRITE_MODE = "spark.sql.sources.partitionOverwriteMode";
const DEFAULT_FORMAT = "spark.sql.sources.default";
/** These write new files beside the old ones, and then commit. */
const TABLE_FORMATS = ["delta", "iceberg"];

const KEEPING_THE_REST =
  'For Delta, use .option("replaceWhere", "d = \'b\'").save(path) or df.writeTo(table).overwrite(condition). ' +
  "For Iceberg, use df.writeTo(table).overwritePartitions(). For plain files, overwrite the partition's own folder.";

function refusal(code: string, problem: string, fix: string): SailError {
  return new SailError(code, {
    problem: `${problem} Nothing was changed.`,
    fix: `${fix} allowUnsafeWrites on the profile turns this check off.`,
  });
}

/** What an overwrite would replace. */
interface Target {
  readonly name: string;
  readonly format: string;
  readonly table?: TableFacts;
  /** Absent if Sail cannot tell. */
  readonly files: () => Promise<string[] | undefined>;
  readonly location?: string;
}

async function targetOf(write: Overwrite, session: LiveSession, defaultFormat: string): Promise<Target> {
  const described = write.table === undefined ? "absent" : await describeTable(session, write.table);
  const table = described === "absent" ? undefined : described;
  // Only a table that is replaced moves to the path that is given.
  const location = write.how === "replace" ? (write.path ?? table?.location) : (table?.location ?? write.path);
  let listing: Promise<string[] | undefined> | undefined;
  const list = async (): Promise<string[] | undefined> =>
    location === undefined ? (described === "absent" ? [] : undefined) : filesUnder(session, location);
  return {
    name: quote(write.table ?? write.path),
    format: (table?.format ?? write.format ?? defaultFormat).toLowerCase(),
    table,
    location,
    files: () => (listing ??= list()),
  };
}

function isDynamic({ how, options }: Overwrite, { format, table }: Target, sessionMode: string | undefined): boolean {
  // Sail honours Iceberg's own option, and a table that is replaced is meant to lose everything.
  if (how === "replace" || (format === "iceberg" && options.has("overwrite-mode"))) return false;
  const tableMode = how === "insert" ? /partitionOverwriteMode=(\w+)/i.exec(table?.properties ?? "")?.[1] : undefined;
  return (options.get("partitionoverwritemode") ?? tableMode ?? sessionMode)?.trim().toLowerCase() === "dynamic";
}

/** A Delta or Iceberg table keeps its partitions whether or not the write or the catalog names them. */
function hasPartitions(write: Overwrite, { format, table, location = "" }: Target, files: readonly string[]): boolean {
  if (write.isPartitioned || table?.isPartitioned) return true;
  const folders = files.map((file) => unescape(path.basename(path.dirname(file))));
  if (format === "iceberg") return folders.some((folder) => folder.includes("="));
  // With column mapping, the folders of Delta's partitions have random names.
  return format === "delta" && folders.some((folder) => folder !== path.basename(unescape(location)));
}

/** Throws if the write would lose data. A first write, which has nothing to lose, always passes. */
export async function refuseUnsafe(write: Overwrite, input: WriteInput, session: LiveSession): Promise<void> {
  const settings = await settingsOf(session, [OVERWRITE_MODE, DEFAULT_FORMAT]);
  const target = await targetOf(write, session, settings.get(DEFAULT_FORMAT) ?? "parquet");

  if (write.how === "save" && write.path !== undefined && target.table) {
    const [old, given] = await Promise.all([target.files(), filesUnder(session, write.path)]);
    if (old?.length && given && !same(old, given)) {
      const problem = `Sail ignores the path of a table that exists, and would overwrite ${quote(target.location)}.`;
      throw refusal("write.other_location", problem, "To move the table, drop it first.");
    }
  }

  if (write.options.has("replacewhere") && write.how !== "replace") {
    const isHonoured = target.format === "delta" && write.table === undefined;
    if (!isHonoured && (await target.files())?.length !== 0) {
      const problem = `Sail ignores replaceWhere in this write, and would replace all of ${target.name}.`;
      throw refusal("write.replace_where", problem, KEEPING_THE_REST);
    }
  } else if (isDynamic(write, target, settings.get(OVERWRITE_MODE))) {
    const files = await target.files();
    if (!files || (files.length > 0 && hasPartitions(write, target, files))) {
      const problem = `Sail ignores partitionOverwriteMode=dynamic, and would delete the other partitions of ${target.name}.`;
      throw refusal(
        "write.dynamic_overwrite",
        problem,
        `${KEEPING_THE_REST} To replace them all, use the mode static.`,
      );
    }
  }

  const doomed = new Set(TABLE_FORMATS.includes(target.format) ? [] : await target.files());
  if (doomed.size === 0) return;
  const read = await (write.relation ? filesReadBy(session, write.relation) : input.files());
  if (read?.some((file) => doomed.has(file))) {
    throw refusal(
      "write.overwrites_input",
      `This write reads ${target.name}, which Sail would delete before reading it.`,
      "Write somewhere else, use Delta or Iceberg, or write df.localCheckpoint() in place of df.",
    );
  }
}
