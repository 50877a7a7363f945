import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs/promises";
import path from "node:path";
import readline from "node:readline";
import { SailError } from "../../model/errors";
import { type LaunchPlan, redact } from "../../model/launch-plan";
import { environmentWithout } from "./processes";
import { onPath, type Python } from "./python";

/** These would make a Python look outside its own environment. */
export const FOREIGN_PYTHON = /^(PYTHONHOME|PYTHONPATH|VIRTUAL_ENV|CONDA_PREFIX)$/;

export interface Install {
  readonly python: Python;
  readonly plan: LaunchPlan;
  /** What to call the requirements file, which shows in the installer's arguments. */
  readonly fileName: string;
  readonly signal: AbortSignal;
  /** Takes each line of the installer's output, with the secrets taken out. */
  readonly log: (line: string) => void;
}

export function pythonOf(environment: string): string {
  return path.join(environment, "bin", "python");
}

async function run({ plan, signal, log }: Install, cwd: string, command: string, args: string[]): Promise<void> {
  const { indexUrl } = plan;
  const child = spawn(command, args, {
    cwd,
    signal,
    stdio: ["ignore", "pipe", "pipe"],
    env: {
      ...environmentWithout(FOREIGN_PYTHON),
      // The index may hold a password, and any user can read a process's arguments.
      ...(indexUrl !== undefined && { UV_DEFAULT_INDEX: indexUrl, PIP_INDEX_URL: indexUrl }),
      NO_COLOR: "1",
      UV_PYTHON_DOWNLOADS: "never",
      PIP_NO_INPUT: "1",
      PIP_DISABLE_PIP_VERSION_CHECK: "1",
    },
  });
  for (const input of [child.stdout, child.stderr]) {
    readline.createInterface({ input }).on("line", (line) => log(redact(line, plan)));
  }
  const [code] = (await once(child, "close")) as [number | null];
  if (code === 0) return;
  throw new SailError("runtime.install_failed", {
    problem: "Its libraries could not be installed.",
    fix: "Check the profile's libraries and sailVersion, and the cluster's pipIndexUrl.",
  });
}

/** Makes a virtual environment in an empty folder: with uv if that is on PATH, and otherwise with venv and pip. */
export async function installInto(folder: string, install: Install): Promise<void> {
  const { python, plan, fileName } = install;
  const uv = await onPath("uv");
  if (uv) await run(install, folder, uv, ["venv", "--quiet", "--no-project", "--python", python.executable, folder]);
  else await run(install, folder, python.executable, ["-m", "venv", folder]);

  const add = async (lines: readonly string[], ...options: string[]): Promise<void> => {
    await fs.writeFile(path.join(folder, fileName), `${lines.join("\n")}\n`);
    const args = [...options, "-r", fileName];
    if (uv) await run(install, folder, uv, ["pip", "install", "--python", pythonOf(folder), ...args]);
    else await run(install, folder, pythonOf(folder), ["-m", "pip", "install", "--no-compile", ...args]);
  };
  if (plan.hashed.length > 0) await add(plan.hashed, "--no-deps");
  await add([...plan.provided, ...plan.requirements]);
}
