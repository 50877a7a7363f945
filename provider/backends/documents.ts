import { SailError } from "../model/errors";
import { isObject } from "../model/json";

/** Reads a stored document. The parser's own message stays out of the error, since it quotes what may be secret. */
export function parseDocument(text: string | undefined, where: string): Record<string, unknown> {
  let value: unknown;
  try {
    value = JSON.parse(text ?? "");
  } catch {
    value = undefined;
  }
  if (isObject(value) && typeof value.format === "number") return value;
  throw new SailError("record.corrupt", {
    problem: `${where} is not a record that pulumi-sail wrote.`,
    fix: "Restore it, or delete it and run `pulumi up --refresh` to write it again.",
  });
}
