import path from "node:path";
import { badValue, matching, type Problem, quote } from "../../model/errors";
import { checkLibraryName, checkWheelName } from "../../model/libraries/requirements";
import type { JobSpec } from "../../model/types.generated";
import { formatS3Uri, isS3Uri, parseS3Uri } from "../../model/uris";
import { describeResource } from "../../schema/description";
import { field } from "../../schema/fields";
import { defaultCatalogIsListed } from "../compute-profile";
import { parseVariableValue } from "../compute-profile/env";
import { libraries } from "../compute-profile/libraries";
import { version } from "../outputs";
import { exactlyOneProfile, overriding, profileFields } from "../workload";
import { jobProblems } from "./overrides";

/** A local path stays relative, so that another checkout of the project plans no change. */
function fileParser(checkName: (fileName: string) => void): (text: string) => string {
  return (text) => {
    if (!isS3Uri(text) && (text === "" || text.length > 1024 || /\p{Cc}|^\w+:\/\//u.test(text))) {
      throw badValue(
        `${quote(text)} is neither a path nor an S3 URI.`,
        'Write it like "./etl.py" or "s3://acme-code/etl.py".',
      );
    }
    const normal = isS3Uri(text) ? formatS3Uri(parseS3Uri(text)) : path.normalize(text);
    checkName(path.basename(normal));
    return normal;
  };
}

function endingIn(ending: string, what: string): (fileName: string) => void {
  return (fileName) => {
    if (!fileName.endsWith(ending)) throw badValue(`${quote(fileName)} is not ${what}.`, `Name a ${ending} file.`);
    if (ending === ".whl") checkWheelName(fileName);
  };
}

const jobLibraries = field.object({
  ...libraries,
  name: "JobLibraries",
  doc: "Libraries in place of the profile's, for the engine, its workers and the runner.",
  default: undefined,
  onChange: undefined,
  overridesProfile: true,
  fields: {
    ...libraries.fields,
    files: field.list({
      doc: "Wheels and requirements files: local paths, or S3 URIs that the profile can read.",
      default: [],
      alwaysStored: true,
      isSet: true,
      max: 50,
      items: field.string({ doc: "One file.", isFile: true, parse: fileParser(checkLibraryName) }),
    }),
  },
});

/** No statement is a single word with a dot or a slash in it, or starts as a path does. */
const SQL_FILE = /^(?:(?:\.{0,2}|~|\w+:\/?)[\\/](?!\*)[^\n;]*|[\w\\/.-]+\.[hs]ql)$/i;

const PROGRAMS = ["sql", "script", "wheel"];

function* exactlyOneProgram(job: JobSpec): Iterable<Problem> {
  const given = PROGRAMS.filter((key) => key in job);
  if (given.length === 1) return;
  yield {
    field: given[1] ?? "script",
    problem: given.length === 0 ? "The job has nothing to run." : `A job runs one thing, not ${given.join(" and ")}.`,
    fix: "Give exactly one of sql, script and wheel.",
  };
}

function* argumentsOnlyForPython(job: JobSpec): Iterable<Problem> {
  if ("sql" in job && job.args.length > 0) {
    yield { field: "args", problem: "SQL takes no arguments.", fix: "Remove args, or run a script." };
  }
}

function* ownDefaultCatalogIsListed(job: JobSpec): Iterable<Problem> {
  if ("catalogs" in job)
    yield* defaultCatalogIsListed({ catalogs: job.catalogs ?? [], defaultCatalog: job.defaultCatalog });
}

export const job = describeResource({
  name: "Job",
  kind: "job",
  subject: "job",
  doc: "Something to run on a profile. Declaring it runs nothing: `sailctl run` does, each time on a fresh runtime.",
  example: 'const daily = new sail.Job("daily", { clusterId: cluster.id, profileId: etl.id, script: "./daily.py" });',
  rules: [exactlyOneProfile, exactlyOneProgram, argumentsOnlyForPython, ownDefaultCatalogIsListed],
  validate: jobProblems,
  // Not `updatedWithDependencies`: its files can be uploaded to a new workspace only by the program that has them.
  clusterInputs: { workspaceBucket: "workspaceBucket" },
  runtimes: { howToStop: "`sailctl runs cancel RUN` stops one." },
  inputs: {
    ...profileFields(),
    sql: field.string({
      doc: "SQL statements, separated by semicolons.",
      parse: (text) => {
        if (text.trim() === "") throw badValue("The SQL is empty.", "Give at least one statement.");
        if (SQL_FILE.test(text.trim())) {
          throw badValue(
            `${quote(text.trim())} is the name of a file, and sql takes the statements themselves.`,
            `Read the file in your program, as in fs.readFileSync(${quote(text.trim())}, "utf8").`,
          );
        }
        return parseVariableValue(text);
      },
    }),
    script: field.string({
      doc: "A Python script: a local path, which is uploaded to the workspace, or an S3 URI that the profile can read.",
      isFile: true,
      parse: fileParser(endingIn(".py", "a Python script")),
    }),
    wheel: field.object({
      name: "Wheel",
      doc: "A wheel to install with the libraries, and what to call in it.",
      fields: {
        path: field.string({
          doc: "A local path, which is uploaded to the workspace, or an S3 URI that the profile can read.",
          required: true,
          isFile: true,
          parse: fileParser(endingIn(".whl", "a wheel")),
        }),
        entryPoint: field.string({
          doc: "The name of one of the wheel's console scripts, or `package.module:function`.",
          required: true,
          parse: matching(/^\w[\w.-]{0,254}(:[A-Za-z_][\w.]{0,254})?$/, "an entry point", "acme.etl:main"),
        }),
      },
    }),
    args: field.list({
      doc: "Arguments for the script or the entry point, exactly as written. Put secrets in `env` instead.",
      default: [],
      max: 200,
      items: field.string({ doc: "One argument.", parse: parseVariableValue }),
    }),
    timeout: field.duration({
      doc: "The longest that a run may take, counting its start. The profile's `maxDuration` holds too.",
      min: "1s",
      max: "365d",
    }),
    automaticRestarts: overriding(
      "automaticRestarts",
      "In place of the profile's. 0 is never, and -1 is without limit.",
    ),
    libraries: jobLibraries,
    env: {
      ...overriding("env", "Variables that add to the profile's, or replace those of the same name."),
      default: {},
    },
    sparkConf: {
      ...overriding("sparkConf", "Spark settings that add to the profile's, or replace those of the same name."),
      default: {},
    },
    catalogs: overriding("catalogs", "Catalogs in place of the profile's."),
    defaultCatalog: overriding("defaultCatalog", "The default among the job's catalogs, or else among the profile's."),
  },
  outputs: {
    version: version("Rises when an input or the content of a local file changes, but not when the profile is edited."),
  },
  outputsOf: ({ record }) => ({ version: record.version }),
});
