// The command line of each of a cluster's processes says which cluster and runtime it belongs to.
// These functions write such command lines and recognize them.
import { LOOPBACK } from "../../model/uris";
import type { EngineRef } from "../launcher";
import type { Layout } from "./files/layout";

export function gatewayArgument({ marker }: Layout): string {
  return `--tag=${marker}`;
}

export function isGateway(layout: Layout, command: string): boolean {
  return command.includes("gateway.cjs local:") && command.endsWith(` ${gatewayArgument(layout)}`);
}

/** Python accepts any `-X` option, and ignores those that it does not know. */
export function engineArguments({ marker }: Layout, { key, group }: EngineRef, port: number): string[] {
  return ["-X", `${marker}/${group}/${key}`, "-m", "pysail", "spark", "server", "--ip", LOOPBACK, "--port", `${port}`];
}

export function engineIn({ marker }: Layout, command: string): (EngineRef & { readonly port: number }) | undefined {
  const [, found, group, key, port] =
    / -X ([\w.-]+)\/([\w-]+)\/([\w-]+) -m pysail spark server --ip \S+ --port (\d+)$/.exec(command) ?? [];
  return found === marker && group && key ? { group, key, port: Number(port) } : undefined;
}

/** The last argument of a job's or a notebook's runner. */
export function runnerArgument({ marker }: Layout, { key, group }: EngineRef): string {
  return `${marker}/${group}/${key}`;
}

export function runnerIn({ marker }: Layout, command: string): EngineRef | undefined {
  const [, found, group, key] = /\.py (?:job|notebook) ([\w.-]+)\/([\w-]+)\/([\w-]+)$/.exec(command) ?? [];
  return found === marker && group && key ? { group, key } : undefined;
}

export function isInstaller({ marker }: Layout, command: string): boolean {
  return ["fetch", "install"].some((name) => command.endsWith(`.py ${name} ${marker}`));
}
