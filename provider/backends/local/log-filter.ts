import { spawn } from "node:child_process";
import type { Writable } from "node:stream";
import { promisify } from "node:util";
import type { LaunchPlan } from "../../model/launch-plan";
import { pythonOf } from "./installer";
import { runnerScript } from "./runner-script";

/**
 * Starts a process that copies to the log what it is given, without the plan's secrets, and returns its input.
 * It outlives the gateway, and ends when the last process that holds that input has closed it.
 */
export async function startLogFilter({ secrets }: LaunchPlan, environment: string, logFd: number): Promise<Writable> {
  const { stdin } = spawn(pythonOf(environment), ["-I", "-S", await runnerScript(), "redact"], {
    cwd: "/",
    detached: true,
    stdio: ["pipe", logFd, logFd],
  }).on("error", () => undefined);
  if (!stdin) throw new Error("no more files can be opened");
  stdin.on("error", () => undefined);
  await promisify<string, void>(stdin.write.bind(stdin))(`${JSON.stringify({ secrets })}\n`);
  return stdin;
}
