import type { Launch } from "../backends/launcher";
import { endings, errorOf, profileGone } from "../model/endings";
import { quote, SailError } from "../model/errors";
import { type Id, sibling } from "../model/ids";
import { type LaunchInputs, launchPlan } from "../model/launch-plan";
import { nameOf, type ResourceRecord } from "../model/records";
import type { RuntimeRecord } from "../model/runtimes";
import type { Tables } from "./tables";
import { sealedInputs } from "./vault";

async function sealedOf(tables: Tables, home: Id, record: ResourceRecord): Promise<Record<string, unknown>> {
  const vault =
    record.sealedId === undefined ? undefined : await tables.vault.get(sibling(home, record.kind, record.key));
  const sealed = sealedInputs(record, vault?.value);
  if (sealed) return sealed;
  throw new SailError("record.secrets_lost", {
    problem: `The stored secret inputs of the ${record.kind} ${quote(nameOf(record))} are missing.`,
    fix: "`pulumi up --refresh` stores them again.",
  });
}

/** Reads all that a runtime's start needs. */
export async function loadLaunch(tables: Tables, home: Id<"cluster">, runtime: RuntimeRecord): Promise<Launch> {
  const [clusterEntry, profileEntry] = await Promise.all([
    tables.resources<"cluster">().get(home),
    tables.resources<"profile">().get(sibling(home, "profile", runtime.group)),
  ]);
  if (!clusterEntry) throw errorOf(endings.clusterGone);
  if (!profileEntry) throw errorOf(profileGone);
  const [cluster, profile] = [clusterEntry.value, profileEntry.value];
  const [{ pipIndexUrl }, { env = {} }] = await Promise.all([
    sealedOf(tables, home, cluster),
    sealedOf(tables, home, profile),
  ]);
  const sealed = { env, indexUrl: pipIndexUrl } as Pick<LaunchInputs, "env" | "indexUrl">;
  return { runtime, cluster, profile, plan: launchPlan({ runtime, cluster, profile, ...sealed, secrets: new Map() }) };
}
