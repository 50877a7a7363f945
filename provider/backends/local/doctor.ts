import { execFile } from "node:child_process";
import fs from "node:fs/promises";
import os from "node:os";
import path from "node:path";
import { promisify } from "node:util";
import { type DoctorCheck, runCheck, failed, ok, type CheckResult, warning } from "../../model/doctor-checks";
import { hasCode, messageOf } from "../../model/errors";
import { withoutPasswords } from "../../model/redaction";
import { member } from "../../model/json";
import type { LocalSettingsSpec } from "../../model/types.generated";
import { DEFAULT_SAIL_VERSION } from "../../model/versions";
import { LOOPBACK } from "../../model/uris";
import { FOREIGN_PYTHON, pythonOf } from "./environments/installer";
import { cacheRoot, stateRoot } from "./files/layout";
import { noFreePort, tryPort } from "./ports";
import { environmentWithout } from "./processes";
import { findPython, type Python } from "./environments/python";

const GIB = 2 ** 30;
/** Sail, the PySpark client and their dependencies, with the installer's own copy of each. */
const CACHE_NEEDS = 2 * GIB;
const RECORDS_NEED = GIB / 16;
const TIMEOUT_MS = 120_000;

/** The folder itself, or the nearest one above it that exists. */
async function nearest(folder: string): Promise<string> {
  const isMissing = await fs.stat(folder).then(
    () => false,
    (error: unknown) => hasCode(error, "ENOENT", "ENOTDIR"),
  );
  return isMissing ? nearest(path.dirname(folder)) : folder;
}

async function checkFolder(folder: string, needed: number, setting: string): Promise<CheckResult> {
  const existing = await nearest(folder);
  try {
    await fs.rmdir(await fs.mkdtemp(path.join(existing, ".pulumi-sail-")));
  } catch (error) {
    return failed(`${folder} cannot be written: ${messageOf(error)}.`, `Make it a folder of yours, or set ${setting}.`);
  }
  const { bavail, bsize } = await fs.statfs(existing);
  const detail = `${folder}, with ${((bavail * bsize) / GIB).toFixed(1)} GiB free`;
  return bavail * bsize >= needed ? ok(detail) : warning(`${detail}.`, `Make room, or set ${setting}.`);
}

/** Why a command failed, or `undefined` if it did not. */
async function errorOutputOf(
  command: string,
  args: string[],
  cwd: string,
  index?: string,
): Promise<string | undefined> {
  const env = {
    ...environmentWithout(FOREIGN_PYTHON),
    ...{ NO_COLOR: "1", UV_NO_WRAP: "1", UV_PYTHON_DOWNLOADS: "never", PIP_NO_INPUT: "1" },
    ...(index ? { UV_DEFAULT_INDEX: index, PIP_INDEX_URL: index } : {}),
  };
  try {
    await promisify(execFile)(command, args, { cwd, env, timeout: TIMEOUT_MS });
    return undefined;
  } catch (error) {
    if (member(error, "killed")) return `no answer in ${TIMEOUT_MS / 1000} s`;
    const said = (member(error, "stderr") || member(error, "stdout") || messageOf(error)) as string;
    return withoutPasswords(said).replace(/\s+/g, " ").trim().slice(-400).replace(/\.$/, "");
  }
}

/** Takes the steps of a first start as far as finding Sail, in a folder that is then removed. */
async function installation({ executable }: Python, index: string | undefined): Promise<DoctorCheck[]> {
  const folder = await fs.mkdtemp(path.join(os.tmpdir(), "pulumi-sail-doctor-"));
  const run = (command: string, ...args: string[]) => errorOutputOf(command, args, folder, index);
  try {
    const hasUv = (await run("uv", "--version")) === undefined;
    const broken = hasUv
      ? await run("uv", "venv", "--quiet", "--no-project", "--python", executable, folder)
      : await run(executable, "-I", "-m", "venv", folder);
    if (broken) {
      const fix = "Install uv, or this Python's venv module (the package python3-venv on Debian and Ubuntu).";
      return [{ name: "Installer", ...failed(`No virtual environment can be made: ${broken}.`, fix) }];
    }
    const sail = `pysail==${DEFAULT_SAIL_VERSION}`;
    const wheel = ["--no-deps", "--only-binary", ":all:", sail];
    const missing = hasUv
      ? await run("uv", "pip", "install", "--quiet", "--dry-run", "--python", pythonOf(folder), ...wheel)
      : await run(pythonOf(folder), "-I", "-m", "pip", "download", "--quiet", "--retries", "1", ...wheel);
    const fix = "Let this machine reach PyPI, or set the Cluster's pipIndexUrl to an index that has it.";
    return [
      { name: "Installer", ...(hasUv ? ok("uv") : warning("There is only pip, which is slower.", "Install uv.")) },
      {
        name: "Sail",
        ...(missing ? failed(`${sail} cannot be had: ${missing}.`, fix) : ok(`${sail} can be installed`)),
      },
    ];
  } finally {
    await fs.rm(folder, { recursive: true, force: true });
  }
}

/** What a local cluster needs of this machine. */
export async function checkMachine(
  { dir, python }: LocalSettingsSpec,
  index: string | undefined,
): Promise<DoctorCheck[]> {
  const found = findPython(python);
  const groups = await Promise.all([
    runCheck("Python", async () => ok(`${(await found).version} at ${(await found).executable}`)),
    found.then(
      (each) => installation(each, index),
      () => [],
    ),
    runCheck("Records", () => checkFolder(dir ?? stateRoot(), RECORDS_NEED, "local.dir")),
    runCheck("Cache", () => checkFolder(cacheRoot(), CACHE_NEEDS, "XDG_CACHE_HOME")),
    runCheck("Loopback", async () =>
      (await tryPort(0)) ? ok(`${LOOPBACK} has free ports`) : Promise.reject(noFreePort()),
    ),
  ]);
  return groups.flat();
}
