import { hasCode, SailError } from "../model/errors";
import type { Address } from "../model/ids";
import { isObject } from "../model/json";
import type { Shape } from "../control-plane/records/shapes";
import { FORMAT, type Stored } from "../model/records";
import type { Document, Entry, Unreadable } from "./backend";

const AFTER_DELETING: Readonly<Record<string, string>> = {
  runtime: ", which stops its engine",
  history: ", which takes it out of the history",
  usage: ", which takes its part of that day out of the usage",
  output: "",
};

/** `what` never quotes the record, which may hold secrets. */
function damaged({ kind }: Address, where: string, what: string): SailError {
  return new SailError("record.corrupt", {
    problem: `${where} is damaged: ${what}.`,
    fix: `Restore it, or delete it${AFTER_DELETING[kind] ?? " and run `pulumi up --refresh` to write it again"}.`,
  });
}

/** Whether the error says that one record is there and cannot be used, rather than that the store has failed. */
export function isUnreadable(error: unknown): error is SailError {
  return hasCode(error, "record.corrupt", "record.newer_format");
}

export function parseDocument(stored: Omit<Document, "value">, text: string | undefined): Document | Unreadable {
  const { address, where } = stored;
  try {
    const value: unknown = JSON.parse(text ?? "");
    if (isObject(value) && typeof value.format === "number") return { ...stored, value };
    return { address, error: damaged(address, where, "it is not a record that pulumi-sail wrote") };
  } catch {
    return { address, error: damaged(address, where, "it is cut short, or is not JSON") };
  }
}

/** The document as a record of this release, unless it is of a later format or lacks what its readers need. */
export function checkDocument<T>({ address, value, version, where }: Document, shape: Shape): Entry<T> | Unreadable {
  const { format, group } = value as Stored;
  const unreadable = (error: SailError): Unreadable => ({
    address,
    error,
    ...(typeof group === "string" && { group }),
  });
  if (format > FORMAT) {
    const problem = `${where} is stored in format ${format}, and this release knows ${FORMAT}.`;
    return unreadable(new SailError("record.newer_format", { problem, fix: "Upgrade pulumi-sail." }));
  }
  const fault = shape(value, "");
  if (fault) return unreadable(damaged(address, where, `its field ${fault} is missing or wrong`));
  return { address, value: value as T, version };
}

export function requireReadable<T extends object>(found: T | Unreadable | undefined): T | undefined {
  if (found && "error" in found) throw found.error;
  return found;
}
