import { spawn } from "node:child_process";
import fs from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, SailError } from "../../model/errors";
import { formatId, type Id } from "../../model/ids";
import { same } from "../../model/json";
import { gatewayBundle } from "../gateway-bundle";
import { lockFile } from "./disk";
import { type Layout, layoutOf } from "./layout";
import { lastLines, openLog } from "./logs";
import { endProcesses, environmentWithout, findProcesses, processWithId } from "./processes";
import { unlessMissing, writeAtomically } from "./store";
import { gatewayArgument, isGateway } from "./tags";

export interface GatewayState {
  readonly bundle: string;
  readonly port: number;
}

const START_MS = 60_000;
const STOP_GRACE_MS = 5000;

/** Pulumi's variables hold its passphrase and the stack's secrets, and Node's would load the caller's hooks. */
const NOT_INHERITED = /^(PULUMI_|TS_NODE_|NODE_(OPTIONS|CHANNEL_FD|V8_COVERAGE)$)/;

export function wantedGateway(port: number): GatewayState {
  return { bundle: gatewayBundle().hash, port };
}

/** Called by the gateway once it serves. */
export function announceGateway(layout: Layout, state: GatewayState): Promise<void> {
  return writeAtomically(layout.gatewayNote, JSON.stringify({ pid: process.pid, ...state }));
}

function parseNote(text: string | undefined): (GatewayState & { pid: number }) | undefined {
  try {
    const note = JSON.parse(text ?? "") as GatewayState & { pid: number };
    return Number.isInteger(note.pid) ? note : undefined;
  } catch {
    return undefined;
  }
}

export async function observeGateway(layout: Layout): Promise<GatewayState | undefined> {
  const note = parseNote(await unlessMissing(fs.readFile(layout.gatewayNote, "utf8")));
  const running = note && (await processWithId(note.pid));
  return running && isGateway(layout, running.command) ? { bundle: note.bundle, port: note.port } : undefined;
}

/** Whether a gateway process exists, even one that does not serve yet. */
export async function hasGateway(layout: Layout): Promise<boolean> {
  return (await findProcesses((command) => isGateway(layout, command))).length > 0;
}

/** Its engines go on running. */
export function stopGateway(layout: Layout): Promise<void> {
  return endProcesses((command) => isGateway(layout, command), "SIGTERM", STOP_GRACE_MS);
}

async function startGateway(id: Id, layout: Layout): Promise<void> {
  let problem: string | undefined;
  const log = await openLog(layout.gatewayLog);
  const child = spawn(process.execPath, [gatewayBundle().file, formatId(id), gatewayArgument(layout)], {
    cwd: "/",
    detached: true,
    env: environmentWithout(NOT_INHERITED),
    // Pulumi waits for as long as anything holds its pipes.
    stdio: ["ignore", log.fd, log.fd],
  });
  child.once("error", (error) => (problem = messageOf(error))).once("exit", () => (problem = "it exited"));
  child.unref();
  await log.close();

  for (const deadline = Date.now() + START_MS; !problem; await sleep(20)) {
    if (await observeGateway(layout)) return;
    if (Date.now() > deadline) problem = `it was not ready after ${START_MS / 1000}s`;
  }
  child.kill("SIGKILL");
  throw new SailError("gateway.start_failed", {
    problem: `The gateway did not start: ${problem}. Its log ends: ${await lastLines(layout.gatewayLog, 1)}\n`,
    fix: `Run \`pulumi up --refresh\`, which also moves it to a free port. The log is ${layout.gatewayLog}.`,
  });
}

/** Starts the gateway, or replaces one that is not as wanted. Sessions live in records and engines, so none is lost. */
export async function ensureGateway(id: Id, wanted: object): Promise<void> {
  const layout = layoutOf(id);
  const release = await lockFile(layout.gatewayNote, { attempts: 540, firstMs: 20, maxMs: 250 });
  try {
    // Whoever held the lock may have done the work.
    if (same(await observeGateway(layout), wanted)) return;
    // On a full disk a new gateway could neither announce itself nor log why not, so the old one stays.
    const probe = `${layout.gatewayNote}.probe`;
    await fs.writeFile(probe, "{}").finally(() => fs.rm(probe, { force: true }));
    await stopGateway(layout);
    await startGateway(id, layout);
  } finally {
    // Had the lock been lost, the port would still have admitted only one gateway.
    await release().catch(() => undefined);
  }
}
