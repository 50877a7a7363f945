import { spawn } from "node:child_process";
import type { Writable } from "node:stream";
import { promisify } from "node:util";
import type { LaunchPlan } from "../../../model/runtimes/launch-plan";
import { pythonOf } from "../environments/installer";
import { runnerScript } from "../environments/runner-script";

export interface LogFilter {
  readonly input: Writable;
  /** Settles once it has written all that it was given. */
  readonly ended: Promise<unknown>;
}

/**
 * Starts a process that copies to the log what it is given, without the plan's secrets.
 * It outlives the gateway, and ends when the last process that holds its input has closed that.
 */
export async function startLogFilter({ secrets }: LaunchPlan, environment: string, logFd: number): Promise<LogFilter> {
  const child = spawn(pythonOf(environment), ["-I", "-S", await runnerScript(), "redact"], {
    cwd: "/",
    detached: true,
    stdio: ["pipe", logFd, logFd],
  });
  const ended = new Promise((resolve) => child.once("exit", resolve).on("error", resolve));
  const input = child.stdin?.on("error", () => undefined);
  if (!input) throw new Error("no more files can be opened");
  await promisify<string, void>(input.write.bind(input))(`${JSON.stringify({ secrets })}\n`);
  return { input, ended };
}
