import type { Failure, Launch } from "../backends/launcher";
import { sealedInputs } from "../control-plane/vault";
import { endings, errorOf, profileGone } from "../model/endings";
import { quote, SailError } from "../model/errors";
import { type LaunchInputs, type LaunchPlan, launchPlan, redact } from "../model/launch-plan";
import { nameOf, type ResourceRecord } from "../model/records";
import type { Ending, RuntimeRecord } from "../model/runtimes";
import { type Context, readProfile } from "./context";

const MAX_OUTPUT_CHARACTERS = 1500;

async function sealedOf({ cluster, tables }: Context, record: ResourceRecord): Promise<Record<string, unknown>> {
  const address = { cluster: cluster.key, kind: record.kind, key: record.key };
  const vault = record.sealedId === undefined ? undefined : await tables.vault.get(address);
  const sealed = sealedInputs(record, vault?.value);
  if (sealed) return sealed;
  throw new SailError("record.secrets_lost", {
    problem: `The stored secret inputs of the ${record.kind} ${quote(nameOf(record))} are missing.`,
    fix: "`pulumi up --refresh` stores them again.",
  });
}

/** Reads all that a start needs. */
export async function loadLaunch(context: Context, runtime: RuntimeRecord): Promise<Launch> {
  const [clusterEntry, profile] = await Promise.all([
    context.tables.resources<"cluster">().get(context.cluster),
    readProfile(context, runtime.group),
  ]);
  if (!clusterEntry) throw errorOf(endings.clusterGone);
  if (!profile) throw errorOf(profileGone);
  const cluster = clusterEntry.value;
  const [{ pipIndexUrl }, { env = {} }] = await Promise.all([sealedOf(context, cluster), sealedOf(context, profile)]);
  const sealed = { env, indexUrl: pipIndexUrl } as Pick<LaunchInputs, "env" | "indexUrl">;
  return { runtime, cluster, profile, plan: launchPlan({ runtime, cluster, profile, ...sealed, secrets: new Map() }) };
}

/** A failure as it may be stored and shown. With no plan to tell what is secret, the output is left out. */
export function endingFor({ output, ...failure }: Failure, plan: LaunchPlan | undefined): Ending {
  if (!plan) return failure;
  const words = redact(output ?? "", plan).trim();
  const tail = words.length > MAX_OUTPUT_CHARACTERS ? `...${words.slice(-MAX_OUTPUT_CHARACTERS)}` : words;
  return { ...failure, problem: `${redact(failure.problem, plan)}${tail && ` Its last output:\n${tail}\n`}` };
}
