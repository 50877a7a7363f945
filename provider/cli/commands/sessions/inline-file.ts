import { readLocalFile } from "../../../io/local-files";
import { asSailError, messageOf, quote, SailError } from "../../../model/errors";
import { isObject } from "../../../model/json";
import { decodeText } from "../../../model/text-files";

function unusable(problem: string, fix: string): SailError {
  return new SailError("workload_config.invalid", { field: "--inline", problem, fix });
}

/** The inputs of a profile, from the JSON file that `--inline` names. */
export async function readInputs(file: string): Promise<object> {
  const { content } = await readLocalFile(file).catch((error: unknown) => {
    const { problem, fix } = asSailError(error);
    throw unusable(problem, fix);
  });
  let where = "";
  try {
    const value: unknown = JSON.parse(decodeText(content));
    if (isObject(value)) return value;
  } catch (error) {
    // The rest of the parser's message quotes the file, whose env may hold secrets.
    where = / \(line \d+ column \d+\)$/.exec(messageOf(error))?.[0] ?? "";
  }
  throw unusable(
    `${quote(file)} is not a JSON object${where}.`,
    'Write the profile\'s inputs like { "idleTimeout": "5m" }.',
  );
}
