import { retryOnConflict } from "../../backends/waiting";
import { behaviourOf } from "../../resources/behaviours";
import { formatId, type Id } from "../../model/ids";
import { plain } from "../../model/json";
import { describeDrift, objectName } from "../../model/objects";
import type { ResourceRecord, Scene, VaultEntry } from "../../model/records";
import { descriptions } from "../../resources";
import type { Kind } from "../../model/types.generated";
import { type Current, currentOf } from "../reconcile/commit";
import { survey } from "../reconcile/reconcile";
import { clusterScene, sceneOf } from "../records/lookup";
import type { Site } from "../context";
import { tokenVersionOf } from "../records/secret-store";

/** A resource as it stands. */
export interface Report {
  readonly id: string;
  readonly record: ResourceRecord;
  readonly inputs: Record<string, unknown>;
  readonly outputs: { readonly drift: string[] };
}

/** A resource whose record, or whose cluster's record, is lost, while some of it is still there. */
export interface Remains {
  readonly drift: string[];
}

export async function reportOf(
  site: Site,
  scene: Scene,
  { inputs, vault, drift }: { inputs: Record<string, unknown>; vault: VaultEntry | undefined; drift: string[] },
): Promise<Report> {
  const isReported = "readiness" in descriptions[scene.kind].outputs;
  const readiness = isReported ? await site.backend.readiness(clusterScene(scene)) : { ready: true };
  const outputs = behaviourOf(scene).outputs(scene, { readiness, token: vault?.token?.value ?? "" });
  return { id: formatId(scene.id), record: scene.record, inputs, outputs: plain({ ...outputs, drift }) };
}

/** What is wrong with the record itself, and with its `secrets` if those were read. */
export function recordDrift(
  { record, referenced }: Scene,
  secrets: Pick<Current, "hasLostSealed" | "vault"> | undefined,
): string[] {
  const lost = record.references.filter(
    ({ kind, key }) => !referenced.some((one) => one.kind === kind && one.key === key),
  );
  return [
    record.pending && "The last change to it did not finish",
    record.deleting && "Its deletion was started and did not finish",
    secrets?.hasLostSealed && "Its stored secret inputs are missing",
    secrets && tokenVersionOf(record) !== secrets.vault?.token?.version && "Its token is missing or out of date",
    ...lost.map(({ kind, key }) => `The record of the ${kind} ${key} is missing`),
  ].filter((line) => typeof line === "string");
}

async function remainsOf(site: Site, id: Id<Kind>, current: Current | undefined): Promise<Remains | undefined> {
  if (current) return { drift: ["The record of its cluster is missing"] };
  // Were it reported as gone, Pulumi would forget it, and nothing would ever remove these.
  const left = (await survey(site, id, [])).map(({ object }) => objectName(object));
  return left.length > 0 ? { drift: [`Its record is missing, and these remain: ${left.join(", ")}`] } : undefined;
}

/** Reads a resource and the drift of its real objects. It changes nothing. `undefined` means that it is gone. */
export async function inspect(site: Site, id: Id<Kind>): Promise<Report | Remains | undefined> {
  const current = await retryOnConflict(() => currentOf(site, id));
  const scene = current && (await sceneOf(site, id, current.entry.value));
  if (!scene) return remainsOf(site, id, current);
  const findings = await survey(site, id, await site.backend.desired(scene));
  const drift = [...recordDrift(scene, current), ...findings.map((one) => describeDrift(one.drift))];
  return reportOf(site, scene, { inputs: current.inputs, vault: current.vault, drift });
}
