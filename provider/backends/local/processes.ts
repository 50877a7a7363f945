import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import fs from "node:fs/promises";
import { promisify } from "node:util";
import { hasCode } from "../../model/errors";
import { mapBounded, waitUntil } from "../../io/waiting";

/** A process id may be reused, so a process is known by its arguments. A zombie has none. */
export interface Process {
  readonly pid: number;
  /** Its arguments, joined by spaces. */
  readonly command: string;
}

const hasProc = existsSync("/proc/self/cmdline");
const KILL_WAIT_MS = 10_000;

async function fromPs(selection: string[]): Promise<Process[]> {
  const listing = promisify(execFile)("ps", ["-ww", "-o", "pid=,args=", ...selection], { maxBuffer: 1 << 28 });
  const { stdout } = await listing.catch((error: unknown) => {
    // ps exits with 1 when no process matches.
    if (hasCode(error, "1")) return { stdout: "" };
    throw error;
  });
  return [...stdout.matchAll(/^\s*(\d+) (.*)$/gm)].map(([, pid, command = ""]) => ({ pid: Number(pid), command }));
}

export async function processWithId(pid: number): Promise<Process | undefined> {
  if (!hasProc) return (await fromPs(["-p", String(pid)]))[0];
  try {
    return { pid, command: (await fs.readFile(`/proc/${pid}/cmdline`, "utf8")).replaceAll("\0", " ").trimEnd() };
  } catch (error) {
    if (hasCode(error, "ENOENT", "ESRCH", "EACCES", "EPERM")) return undefined;
    throw error;
  }
}

export async function findProcesses(matches: (command: string) => boolean): Promise<Process[]> {
  const all = hasProc
    ? await mapBounded((await fs.readdir("/proc")).map(Number).filter(Number.isInteger), 16, processWithId)
    : await fromPs(["-ax"]);
  return all.filter((each) => each !== undefined).filter(({ command }) => matches(command));
}

/** A negative id is a process group. Returns whether there was one of ours to signal. */
export function sendSignal(pid: number, signal: NodeJS.Signals): boolean {
  try {
    return process.kill(pid, signal);
  } catch (error) {
    if (hasCode(error, "ESRCH", "EPERM")) return false;
    throw error;
  }
}

/** Signals a process together with what it has started, if it leads a group. */
export function signalGroup(pid: number, signal: NodeJS.Signals): void {
  if (!sendSignal(-pid, signal)) sendSignal(pid, signal);
}

/** Asks the matching processes to end, kills those that outstay `graceMs`, and returns when none is left. */
export async function endProcesses(
  matches: (command: string) => boolean,
  signal: NodeJS.Signals,
  graceMs: number,
): Promise<void> {
  const killAt = Date.now() + graceMs;
  const asked = new Set<number>();
  const settings = { waitMs: graceMs + KILL_WAIT_MS, progress: () => undefined };
  await waitUntil(settings, "End it yourself, then try again.", async () => {
    const left = await findProcesses(matches);
    for (const { pid } of left) {
      if (Date.now() >= killAt) signalGroup(pid, "SIGKILL");
      else if (!asked.has(pid)) signalGroup(pid, signal);
      asked.add(pid);
    }
    return left[0] && `process ${left[0].pid} to end`;
  });
}

/** This process's environment, less the variables whose names match. */
export function environmentWithout(names: RegExp): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !names.test(name)));
}
