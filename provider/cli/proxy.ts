// gRPC sends every call to the proxy that the environment names, even one to this machine. It retries that silently.
import { asShell, type Variables } from "../model/job-outputs/variables";
import { LOOPBACK } from "../model/uris";
import { note } from "./output";

/** gRPC reads these, in lower case only, and not `all_proxy`. */
const PROXIES = ["grpc_proxy", "https_proxy", "http_proxy"];

export function hasProxy(): boolean {
  return PROXIES.some((name) => process.env[name]);
}

/** The variables that take gRPC to a host directly, if it needs any. Other traffic goes as it did. */
export function directTo(host: string): Variables {
  // Once no_grpc_proxy is set, gRPC no longer reads no_proxy.
  const exempt = (process.env.no_grpc_proxy ?? process.env.no_proxy ?? "").split(",").map((each) => each.trim());
  if (!hasProxy() || exempt.includes(host)) return {};
  return { no_grpc_proxy: [...exempt.filter(Boolean), host].join(",") };
}

/** For an address that is printed by itself, with no variables beside it. */
export function warnOfProxy(host: string | undefined): void {
  const { no_grpc_proxy: exempt } = host === LOOPBACK ? directTo(host) : {};
  if (exempt === undefined) return;
  note(`PySpark would send its calls to this shell's proxy. First run: ${asShell({ no_grpc_proxy: exempt })}`);
}
