import { retryOnConflict } from "../../io/waiting";
import { behaviourOf } from "../../resources/behaviours";
import { formatId, type Id } from "../../model/ids";
import { plain } from "../../model/json";
import { describeDrift, objectName } from "../../model/objects";
import type { ResourceRecord, AnyResource, SecretRecord } from "../../model/records";
import { descriptions } from "../../resources";
import type { Kind } from "../../model/types.generated";
import { type Current, currentOf } from "../reconcile/commit";
import { findDrift } from "../reconcile/reconcile";
import { clusterResource, loadResource } from "../records/lookup";
import type { ClusterContext } from "../context";
import { tokenVersionOf } from "../records/secret-store";

/** A resource as it stands. */
export interface Report {
  readonly id: string;
  readonly record: ResourceRecord;
  readonly inputs: Record<string, unknown>;
  readonly outputs: { readonly drift: string[] };
}

/** A resource whose record, or whose cluster's record, is lost, while some of it is still there. */
export interface Leftovers {
  readonly drift: string[];
}

export async function reportOf(
  context: ClusterContext,
  resource: AnyResource,
  {
    inputs,
    secretStore,
    drift,
  }: { inputs: Record<string, unknown>; secretStore: SecretRecord | undefined; drift: string[] },
): Promise<Report> {
  const isReported = "readiness" in descriptions[resource.kind].outputs;
  const readiness = isReported ? await context.backend.readiness(clusterResource(resource)) : { ready: true };
  const outputs = behaviourOf(resource).outputs(resource, { readiness, token: secretStore?.token?.value ?? "" });
  return { id: formatId(resource.id), record: resource.record, inputs, outputs: plain({ ...outputs, drift }) };
}

/** What is wrong with the record itself, and with its `secrets` if those were read. */
export function recordDrift(
  { record, referenced }: AnyResource,
  secrets: Pick<Current, "hasLostSealed" | "secretStore"> | undefined,
): string[] {
  const lost = record.references.filter(
    ({ kind, key }) => !referenced.some((one) => one.kind === kind && one.key === key),
  );
  return [
    record.pending && "The last change to it did not finish",
    record.deleting && "Its deletion was started and did not finish",
    secrets?.hasLostSealed && "Its stored secret inputs are missing",
    secrets && tokenVersionOf(record) !== secrets.secretStore?.token?.version && "Its token is missing or out of date",
    ...lost.map(({ kind, key }) => `The record of the ${kind} ${key} is missing`),
  ].filter((line) => typeof line === "string");
}

async function leftoversOf(
  context: ClusterContext,
  id: Id<Kind>,
  current: Current | undefined,
): Promise<Leftovers | undefined> {
  if (current) return { drift: ["The record of its cluster is missing"] };
  // Were it reported as gone, Pulumi would forget it, and nothing would ever remove these.
  const left = (await findDrift(context, id, [])).map(({ object }) => objectName(object));
  return left.length > 0 ? { drift: [`Its record is missing, and these remain: ${left.join(", ")}`] } : undefined;
}

/** Reads a resource and the drift of its real objects. It changes nothing. `undefined` means that it is gone. */
export async function inspect(context: ClusterContext, id: Id<Kind>): Promise<Report | Leftovers | undefined> {
  const current = await retryOnConflict(() => currentOf(context, id));
  const resource = current && (await loadResource(context, id, current.entry.value));
  if (!resource) return leftoversOf(context, id, current);
  const findings = await findDrift(context, id, await context.backend.desired(resource));
  const drift = [...recordDrift(resource, current), ...findings.map((one) => describeDrift(one.drift))];
  return reportOf(context, resource, { inputs: current.inputs, secretStore: current.secretStore, drift });
}
