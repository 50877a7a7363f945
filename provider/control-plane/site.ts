import type { Backend } from "../backends/backend";
import type { Settings } from "../backends/settings";
import type { Location } from "../model/ids";
import type { ClusterSpec } from "../model/types.generated";
import type { Owner } from "../model/records";
import { Tables } from "./tables";

/** One caller's way into one location. */
export interface Site {
  readonly backend: Backend;
  readonly tables: Tables;
  readonly settings: Settings;
}

// Each backend is loaded when it is first needed, so a laptop never loads the AWS SDK.

export async function openSite(location: Location, settings: Settings): Promise<Site> {
  const backend =
    location.type === "local"
      ? (await import("../backends/local/backend")).openLocal(location, settings)
      : await (await import("../backends/eks/backend")).openEks(location, settings);
  return { backend, tables: new Tables(backend), settings };
}

/** Where the records of a cluster with these inputs belong. */
export async function locate(
  { local, eks }: Pick<ClusterSpec, "local" | "eks">,
  owner: Owner | undefined,
  settings: Settings,
): Promise<Location> {
  if (eks) return (await import("../backends/eks/backend")).locateEks(eks, settings);
  return (await import("../backends/local/backend")).locateLocal(local ?? {}, owner);
}
