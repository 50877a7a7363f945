// How each of a cluster's processes shows in its arguments what it is.
import type { EngineRef } from "../launcher";
import type { Layout } from "./layout";

export function gatewayArgument({ tag }: Layout): string {
  return `--tag=${tag}`;
}

export function isGateway(layout: Layout, command: string): boolean {
  return command.includes("gateway.cjs local:") && command.endsWith(` ${gatewayArgument(layout)}`);
}

/** Python accepts any `-X` option, and ignores those that it does not know. */
export function engineArguments({ tag }: Layout, { key, group }: EngineRef, port: number): string[] {
  return ["-X", `${tag}/${group}/${key}`, "-m", "pysail", "spark", "server", "--ip", "127.0.0.1", "--port", `${port}`];
}

export function engineIn({ tag }: Layout, command: string): (EngineRef & { readonly port: number }) | undefined {
  const [, found, group, key, port] =
    / -X ([\w.-]+)\/([\w-]+)\/([\w-]+) -m pysail spark server --ip \S+ --port (\d+)$/.exec(command) ?? [];
  return found === tag && group && key ? { group, key, port: Number(port) } : undefined;
}

/** The name of the file that an installer is given as its last argument. */
export function requirementsFileName({ tag }: Layout): string {
  return `${tag}.txt`;
}

export function isInstaller(layout: Layout, command: string): boolean {
  return command.includes("pip install ") && command.endsWith(` -r ${requirementsFileName(layout)}`);
}
