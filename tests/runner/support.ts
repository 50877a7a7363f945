// Calls the runner as a launcher does.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { RUNNER_SCRIPT } from "../../provider/runner/contract";
import { waitFor } from "../rig/support/wait";
import { scratchFolder } from "../support/setup";

export const runnerScript = path.join(__dirname, "../../provider/runner/python", RUNNER_SCRIPT);

const running = new Set<Command>();

export class Command {
  child;
  closed;
  task;
  output = "";

  constructor(name: string, task, { python = "python", env = {}, script = runnerScript } = {}) {
    const home = scratchFolder("a command");
    this.task = { statusFile: path.join(home, "status.json"), folder: path.join(home, "work"), secrets: [], ...task };
    this.child = spawn(python, ["-I", script, name], { env: { ...process.env, ...env } });
    for (const stream of [this.child.stdout, this.child.stderr]) {
      stream.setEncoding("utf8").on("data", (text) => (this.output += text));
    }
    this.child.stdin.end(JSON.stringify(this.task));
    this.closed = once(this.child, "close").finally(() => running.delete(this));
    running.add(this);
  }

  get status() {
    return fs.existsSync(this.task.statusFile) ? JSON.parse(fs.readFileSync(this.task.statusFile, "utf8")) : {};
  }

  printed(pattern: RegExp) {
    return waitFor(`output like ${pattern}`, () => pattern.exec(this.output) ?? undefined);
  }

  async ended() {
    const [code] = await this.closed;
    return { ...this.status, code, output: this.output };
  }

  stop(signal = "SIGTERM") {
    this.child.kill(signal);
    return this.ended();
  }
}

export async function killCommands() {
  await Promise.all([...running].map((command) => command.stop("SIGKILL")));
}

export function fileAt(file: string) {
  return { uri: pathToFileURL(file).href, name: path.basename(file) };
}

export function fileWith(name: string, content: string | Buffer) {
  const file = path.join(scratchFolder("files #1"), name);
  fs.writeFileSync(file, content);
  return fileAt(file);
}

const ZIP = `
import json, sys, zipfile
with zipfile.ZipFile(sys.argv[1], "w") as wheel:
    for name, text in json.load(sys.stdin).items():
        wheel.writestr(name, text)
`;

/** Writes a wheel into `folder`. */
export function wheel(folder: string, name: string, { version = "1.0", needs = [], files = {}, scripts = "" } = {}) {
  const stem = `${name.replaceAll("-", "_")}-${version}`;
  const headers = [`Name: ${name}`, `Version: ${version}`, ...needs.map((each) => `Requires-Dist: ${each}`)];
  const entries = {
    ...files,
    [`${stem}.dist-info/METADATA`]: `Metadata-Version: 2.1\n${headers.join("\n")}\n`,
    [`${stem}.dist-info/WHEEL`]: "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    [`${stem}.dist-info/entry_points.txt`]: `[console_scripts]\n${scripts}\n`,
  };
  const record = `${stem}.dist-info/RECORD`;
  entries[record] = [...Object.keys(entries), record].map((each) => `${each},,\n`).join("");
  const file = path.join(folder, `${stem}-py3-none-any.whl`);
  execFileSync("python", ["-I", "-S", "-c", ZIP, file], { input: JSON.stringify(entries) });
  return fileAt(file);
}

/** Writes a source archive into `folder`. Whatever builds it, or asks for its metadata, runs `code`. */
export function sourceArchive(folder: string, name: string, code: string) {
  const stem = `${name}-1.0`;
  const entries = {
    [`${stem}/pyproject.toml`]: '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n',
    [`${stem}/backend.py`]: code,
  };
  execFileSync("python", ["-I", "-S", "-c", ZIP, path.join(folder, `${stem}.zip`)], { input: JSON.stringify(entries) });
}

export function librariesTask(more) {
  const home = scratchFolder("install");
  const clusterKinds = { toolsFolder: path.join(home, "tools"), environment: path.join(home, "an environment") };
  return { provided: [], requirements: [], hashed: [], files: [], ...clusterKinds, ...more };
}

/** Installs an environment, and gives its Python. */
export async function installed(more) {
  const task = librariesTask(more);
  const { code, output } = await new Command("install", task).ended();
  if (code !== 0) throw new Error(output);
  return path.join(task.environment, "bin", "python");
}

/** A zombie counts as gone: whoever adopted it may be slow to reap it. */
export function isRunning(pid: number | string) {
  try {
    return !execFileSync("ps", ["-o", "stat=", "-p", `${pid}`], { encoding: "utf8" }).includes("Z");
  } catch {
    return false;
  }
}
