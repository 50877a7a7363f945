import type { Backend } from "../backends/backend";
import { withJobFiles } from "../backends/job-files";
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

async function openBackend(location: Location, settings: Settings): Promise<Backend> {
  if (location.type === "local") {
    const { openLocal } = await import("../backends/local/backend");
    return withJobFiles(openLocal(location, settings), async (uri) =>
      (await import("../backends/local/workspace")).folderWorkspace(uri),
    );
  }
  const { openEks } = await import("../backends/eks/backend");
  return withJobFiles(await openEks(location, settings), async (uri) =>
    (await import("../backends/eks/aws/workspace")).bucketWorkspace(uri, location, settings),
  );
}

export async function openSite(location: Location, settings: Settings): Promise<Site> {
  const backend = await openBackend(location, settings);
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
