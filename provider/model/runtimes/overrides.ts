import { durationMs } from "../durations";
import { mapValues, member } from "../json";
import { isKind, nameOf, type ResourceRecord } from "../records";
import { type ComputeProfileSpec, JOB_OVERRIDES } from "../types.generated";
import { type Lifetimes, newRuntime, type RuntimeRecord, type Workload } from "./record";

export type WorkloadRecord = ResourceRecord<"job"> | ResourceRecord<"notebook">;

/** The settings of a profile that a job can override. */
export type Overridable = Pick<ComputeProfileSpec, keyof typeof JOB_OVERRIDES>;

export function isJob(record: WorkloadRecord | undefined): record is ResourceRecord<"job"> {
  return record !== undefined && isKind(record, "job");
}

export function withOverrides(profile: Overridable, job: Partial<Overridable> = {}): Overridable {
  const settings = mapValues(JOB_OVERRIDES, (how, key) =>
    how === "merge"
      ? { ...(member(profile, key) as object), ...(member(job, key) as object) }
      : (member(job, key) ?? member(profile, key)),
  );
  return {
    ...(settings as Overridable),
    // The profile's default names one of the profile's catalogs.
    defaultCatalog: job.defaultCatalog ?? (job.catalogs ? undefined : profile.defaultCatalog),
  };
}

function lifetimesOf(record: WorkloadRecord, { spec }: ResourceRecord<"profile">): Lifetimes {
  if (!isJob(record)) return { ...spec, ...record.spec };
  const { timeout = spec.maxDuration } = record.spec;
  return durationMs(timeout) < durationMs(spec.maxDuration) ? { ...spec, maxDuration: timeout } : spec;
}

/** The record that asks for a run or a notebook. */
export function workloadRuntime(
  key: string,
  record: WorkloadRecord,
  profile: ResourceRecord<"profile">,
  now: number,
): RuntimeRecord {
  const named = { key: record.key, name: nameOf(record), revision: record.revision };
  const workload: Workload = isJob(record)
    ? { kind: "job", ...named, version: record.version }
    : { kind: "notebook", ...named };
  return newRuntime({ key, workload, sessions: [] }, profile, lifetimesOf(record, profile), now);
}

/** A runtime that has not started, as it would have been requested with these records. */
export function withLatestSpecs(
  runtime: RuntimeRecord,
  record: WorkloadRecord,
  profile: ResourceRecord<"profile">,
): RuntimeRecord {
  const { key, createdAt } = runtime;
  const { workload, profileName, profileRevision, size, expiresAt, notebook } = workloadRuntime(
    key,
    record,
    profile,
    createdAt,
  );
  return { ...runtime, workload, profileName, profileRevision, size, expiresAt, notebook };
}
