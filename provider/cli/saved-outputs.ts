import { buffer } from "node:stream/consumers";
import { readUserFile } from "../io/user-files";
import { messageOf, SailError } from "../model/errors";
import { type JobProfile, profileIn } from "../model/job-outputs/format";
import { decodeFile, withLocation } from "../model/text-files";
import { type CommonFlags, invalidFlags } from "./flags";

export interface SourceFlags extends CommonFlags {
  /** A file of `pulumi stack output --json --show-secrets`, or `-`. */
  readonly outputs?: string;
  readonly export?: string;
}

const CODE = "job_outputs.invalid";
const MAX_MIB = 32;

function parseOutputs(text: string, file: string): unknown {
  // Asked for one secret without --show-secrets, Pulumi may print just this.
  if (text.trim() === "[secret]") return "[secret]";
  try {
    return JSON.parse(text);
  } catch (error) {
    // The rest of the parser's message quotes the file, which holds tokens.
    const [, line, column] = / \(line (\d+) column (\d+)\)$/.exec(messageOf(error)) ?? [];
    const at = line === undefined ? { file } : { file, line: Number(line), column: Number(column) };
    const problem = text.trim() === "" ? "The file is empty." : "This is not JSON.";
    throw new SailError(
      CODE,
      withLocation({ ...at, problem, fix: "Save it with `pulumi stack output --json --show-secrets`." }),
    );
  }
}

/** The profile as saved outputs have it, or `undefined` if the command is to ask the cluster. */
export async function savedProfile(name: string, flags: SourceFlags): Promise<JobProfile | undefined> {
  const namesCluster = flags.cluster !== undefined || flags.stack !== undefined;
  if (namesCluster && flags.outputs !== undefined) {
    throw invalidFlags("--outputs takes the place of --cluster and --stack.", "Give only one of them.");
  }
  // What is typed on the command line wins over the environment.
  const file = flags.outputs ?? (namesCluster ? undefined : process.env.SAILCTL_OUTPUTS || undefined);
  if (file === undefined) {
    if (flags.export === undefined) return undefined;
    throw invalidFlags("--export chooses within saved outputs.", "Add --outputs FILE, or remove --export.");
  }
  const content = file === "-" ? await buffer(process.stdin) : readUserFile(file, MAX_MIB, CODE);
  const label = file === "-" ? "standard input" : file;
  return profileIn(parseOutputs(decodeFile(content, label, CODE).text, label), name, flags.export);
}
