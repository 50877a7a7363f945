import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Env } from "./environment";
import { layOutRoot } from "./root";

export interface Mount {
  source: string;
  target: string;
  readOnly?: boolean;
}

export interface SandboxSpec {
  /** A folder for this run of the container. */
  dir: string;
  mounts: Mount[];
  env: Env;
  workingDir: string;
  readOnlyRoot: boolean;
}

/** Turns a container's commands into commands for this machine. */
export interface Sandbox {
  start(command: string[]): string[];
  /** For hooks and probes. */
  exec(command: string[]): string[];
  /** This machine's pid for the container's main process, once it runs. */
  pid(): number | undefined;
}

const AS_ROOT = process.getuid?.() === 0;
const UNSHARE = ["unshare", ...(AS_ROOT ? [] : ["--user", "--map-root-user"]), "--mount", "--pid"];

// The first child after `unshare --pid` is the namespace's process 1. Its parent stays only to pass on the exit code.
const FORK = `exec 3>&2 2>/dev/null; (exec "$@" 2>&3 3>&-); exit $?`;

// Until the new /proc is mounted, /proc/self gives this process's pid on the machine.
const ENTER = `read -r pid _ </proc/self/stat && mount --no-mtab --all --fstab "$0/fstab" && echo "$pid" >"$0/pid" && exec "$@"`;

let namespacesWork: boolean | undefined;

export function hasNamespaces(scratch: string): boolean {
  if (namespacesWork === undefined) {
    const dir = join(scratch, "namespace-probe");
    mkdirSync(dir, { recursive: true });
    const probe = () => isolated({ dir, mounts: [], env: {}, workingDir: "/", readOnlyRoot: true }).start(["true"]);
    const [program, ...args] = process.platform === "linux" && !process.env.RIG_NO_NAMESPACES ? probe() : ["false"];
    namespacesWork = spawnSync(program, args, { timeout: 30_000 }).status === 0;
  }
  return namespacesWork;
}

/** Private mount and process namespaces: mount paths exist for this container only, and its command is process 1. */
export function isolated(spec: SandboxSpec): Sandbox {
  const root = layOutRoot(spec);
  const pid = () => readPid(spec.dir);
  const inside = (command: string[]) => withEnv(spec.env, command);
  const chroot = ["unshare", `--root=${root}`, `--wd=${spec.workingDir}`];
  const asOwner = AS_ROOT ? [] : ["--user", "--preserve-credentials"];
  return {
    start: (command) => [
      ...UNSHARE,
      "sh",
      "-c",
      FORK,
      "sh",
      "sh",
      "-c",
      ENTER,
      spec.dir,
      ...chroot,
      ...inside(command),
    ],
    exec: (command) => [
      "nsenter",
      `--target=${pid()}`,
      ...asOwner,
      "--mount",
      "--pid",
      "--root",
      "--wd",
      ...inside(command),
    ],
    pid,
  };
}

/** Where namespaces are not to be had: mount paths are rewritten in the command and the environment. */
export function rewritten({ dir, mounts, env, workingDir }: SandboxSpec): Sandbox {
  // The container's own folder is usually under /tmp, which is a mount path too.
  const sources = new Map(mounts.map(({ source, target }) => [target, source])).set(dir, dir);
  const targets = [...sources.keys()].sort((a, b) => b.length - a.length).map((path) => path.replace(/\W/g, "\\$&"));
  const pattern = new RegExp(`(?<![\\w./-])(${targets.join("|")})(?![\\w.-])`, "g");
  const rewrite = (text: string) => text.replace(pattern, (target) => sources.get(target)!);
  const variables = Object.fromEntries(Object.entries(env).map(([name, value]) => [name, rewrite(value)]));
  const folder = rewrite(workingDir) === workingDir ? dir : rewrite(workingDir);
  const inside = (command: string[]) => [
    "sh",
    "-c",
    'cd "$0" && exec "$@"',
    folder,
    ...withEnv(variables, command.map(rewrite)),
  ];
  const pid = () => readPid(dir);
  return {
    start: (command) => ["sh", "-c", 'echo $$ >"$0/pid" && exec "$@"', dir, ...inside(command)],
    exec: (command) => inside(aimAt(pid(), command)),
    pid,
  };
}

/** A hook means its container by process 1, and by a name. Here those would be this machine's own processes. */
function aimAt(pid: number | undefined, command: string[]): string[] {
  const text = command.join("\0");
  if (!pid || /\b(pkill|killall)\b/.test(text)) return ["false"];
  return text.replace(/(\bkill\b[^;&|\n]*?)(?<![\w.])-?1\b/g, `$1${pid}`).split("\0");
}

/** A shell on the way would drop variables whose names it cannot spell, and would itself obey the container's PATH. */
function withEnv(env: Env, command: string[]): string[] {
  return ["/usr/bin/env", "-i", ...Object.entries(env).map((pair) => pair.join("=")), ...command];
}

function readPid(dir: string): number | undefined {
  const path = join(dir, "pid");
  return (existsSync(path) && Number(readFileSync(path, "utf8"))) || undefined;
}
