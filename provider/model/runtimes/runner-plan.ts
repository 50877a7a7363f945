import path from "node:path";
import { type JobFile, locateJobFile } from "./job-files";
import type { ResourceRecord } from "../records";

export type Work =
  { readonly sql: string } | { readonly script: JobFile } | { readonly entryPoint: string; readonly wheel: string };

/** What runs beside the engine. */
export type RunnerPlan = {
  /** Opens sessions on its own runtime, and on no other. */
  readonly token: string;
  /** The user's variables, without Sail's settings. */
  readonly env: Readonly<Record<string, string>>;
} & (
  | {
      readonly command: "job";
      readonly work: Work;
      readonly args: readonly string[];
      readonly automaticRestarts: number;
    }
  | { readonly command: "notebook"; readonly notebookToken: string; readonly contentsUri: string }
);

export function workOf(job: ResourceRecord<"job">, workspaceUri: string): Work {
  const { sql = "", script, wheel } = job.spec;
  if (wheel) return { entryPoint: wheel.entryPoint, wheel: path.basename(wheel.path) };
  return script === undefined ? { sql } : { script: locateJobFile(job, workspaceUri, script) };
}

/** The library files that were chosen from the job's and the profile's, and the job's own wheel. */
export function filesOf(
  libraryFiles: readonly string[],
  job: ResourceRecord<"job"> | undefined,
  workspaceUri: string,
): JobFile[] {
  const given = new Set([...libraryFiles, ...(job?.spec.wheel ? [job.spec.wheel.path] : [])]);
  return [...given].map((file) =>
    job ? locateJobFile(job, workspaceUri, file) : { uri: file, name: path.basename(file) },
  );
}
