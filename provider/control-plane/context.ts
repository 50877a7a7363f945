import type { Backend, DocumentStore } from "../backends/backend";
import { withJobFiles } from "../backends/job-files";
import type { Settings } from "../model/settings";
import type { Id, Location } from "../model/ids";
import type { ClusterSpec } from "../model/types.generated";
import type { Owner } from "../model/records";
import { RecordStore } from "./records/record-store";

/** One caller's way into one location. */
export interface ClusterContext {
  readonly backend: Backend;
  readonly store: RecordStore;
  readonly settings: Settings;
}

// Each backend is loaded when it is first needed, so a laptop never loads the AWS SDK.

async function openBackend(location: Location, settings: Settings, snapshotOf?: string): Promise<Backend> {
  if (location.type === "local") {
    const { openLocal } = await import("../backends/local/backend");
    return withJobFiles(openLocal(location, settings), async (uri) =>
      (await import("../backends/local/files/workspace")).folderWorkspace(uri),
    );
  }
  const backend =
    snapshotOf === undefined
      ? await (await import("../backends/eks/backend")).openEks(location, settings)
      : await (await import("../backends/eks/snapshot/backend")).snapshotEks(location, snapshotOf, settings);
  return withJobFiles(backend, async (uri) =>
    (await import("../backends/eks/aws/workspace")).bucketWorkspace(uri, location, settings),
  );
}

let writes = 0;

/** How many writes this process has ended, well or badly. What was read before the last may be out of date. */
export function writeCount(): number {
  return writes;
}

function countingWrites(backend: Backend): Backend {
  const counted = <T>(write: Promise<T>): Promise<T> => write.finally(() => writes++);
  const counting = (store: DocumentStore): DocumentStore => ({
    get: (address) => store.get(address),
    list: (query) => store.list(query),
    put: (...args) => counted(store.put(...args)),
    delete: (...args) => counted(store.delete(...args)),
  });
  const overrides: Partial<Backend> = {
    records: counting(backend.records),
    secretStore: counting(backend.secretStore),
    apply: (...args) => counted(backend.apply(...args)),
    remove: (...args) => counted(backend.remove(...args)),
  };
  return Object.assign(Object.create(backend) as Backend, overrides);
}

function contextOn(backend: Backend, settings: Settings, warn = settings.progress): ClusterContext {
  const told = new Set<string>();
  const store = new RecordStore(backend, ({ error: { message } }) => {
    if (!told.has(message)) warn(`A record was left out. ${message}`);
    told.add(message);
  });
  return { backend, store, settings };
}

/** `warn` is told once of each record that a list leaves out. By default that is reported like progress. */
export async function openContext(
  location: Location,
  settings: Settings,
  warn?: Settings["progress"],
): Promise<ClusterContext> {
  return contextOn(countingWrites(await openBackend(location, settings)), settings, warn);
}

/** A site for reading a whole cluster with few calls. It reads each thing once, so it is for one pass and no write. */
export async function openSnapshot({ location, key }: Id<"cluster">, settings: Settings): Promise<ClusterContext> {
  return contextOn(await openBackend(location, settings, key), settings);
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
