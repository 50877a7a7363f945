import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { Settings } from "./settings";
import { signalGroup } from "./support/process";

export interface RigOptions extends Partial<Settings> {
  /** A folder with Karpenter's own CRDs. Default: `KARPENTER_CRDS`, or else the rig's small ones. */
  karpenterCrds?: string;
  /** Leaves `RIG_DIR` and its logs in place. Default: whether `RIG_KEEP` is set. */
  keep?: boolean;
}

export interface Rig {
  /** The whole environment for a command that runs inside the rig. */
  env: NodeJS.ProcessEnv;
  stop(): Promise<void>;
}

const STOP_TIMEOUT_MS = 15_000;

/**
 * Starts a stand-in for AWS. It runs in a process of its own, so it keeps answering while the caller blocks,
 * and it stops by itself once the caller is gone.
 */
export async function startRig(options: RigOptions = {}): Promise<Rig> {
  const { karpenterCrds = process.env.KARPENTER_CRDS, keep = Boolean(process.env.RIG_KEEP), ...settings } = options;
  const dir = realpathSync(mkdtempSync(join(tmpdir(), "sail-rig-")));
  const node = ["node", "--require", require.resolve("tsx/cjs"), join(__dirname, "server.ts")];
  const server = spawn(
    join(__dirname, "../../scripts/with-tools"),
    ["with-rig-servers", ...node, JSON.stringify({ dir, karpenterCrds, keep, settings })],
    // In a session of its own, the rig outlasts a Ctrl-C for as long as the command takes to clean up.
    { stdio: ["pipe", "pipe", "inherit"], detached: true },
  );
  const exited = once(server, "exit");

  async function stop() {
    server.stdin.destroy();
    const timer = setTimeout(() => signalGroup(server, "SIGKILL"), STOP_TIMEOUT_MS);
    await exited.finally(() => clearTimeout(timer));
    if (keep) console.error(`pulumi-sail: The rig's logs are in ${dir}`);
    else rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
  }

  // Each step of the server's start has its own deadline.
  for await (const line of createInterface(server.stdout)) return { env: JSON.parse(line), stop };
  await stop();
  throw new Error("The rig did not start.");
}
