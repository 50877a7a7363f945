import { once } from "node:events";
import { mapBounded } from "../../io/waiting";
import { openCluster } from "../cluster";
import type { CommonFlags } from "../flags";
import { note, printJson, printTable } from "../output";

export interface NotebookFlags extends CommonFlags {
  readonly port?: number;
}

export async function list(flags: CommonFlags): Promise<void> {
  const { plane, clusterId } = await openCluster(flags);
  const notebooks = await plane.listNotebooks(clusterId);
  const all = await mapBounded(notebooks, 8, async (notebook) => ({
    ...notebook,
    ...(await plane.getNotebookStatus(notebook.id)),
  }));
  if (flags.json) return printJson(all);
  const profiles = await plane.listWorkloadConfigs(clusterId);
  const rows = all.map(({ name, profileId, state, runtime = "-" }) => ({
    NAME: name,
    PROFILE: profiles.find(({ id }) => id === profileId)?.name ?? "-",
    STATE: state,
    RUNTIME: runtime,
  }));
  printTable(rows, "The cluster has no notebooks.");
}

export async function start(name: string, flags: CommonFlags): Promise<void> {
  const { plane, clusterId } = await openCluster(flags);
  const status = await plane.startNotebook(await plane.findId(clusterId, "notebook", name));
  if (flags.json) printJson(status);
  else console.log(`The notebook is running on runtime ${status.runtime}. \`sailctl notebooks open\` gives its URL.`);
}

export async function open(name: string, flags: NotebookFlags): Promise<void> {
  const { plane, clusterId } = await openCluster(flags);
  const id = await plane.findId(clusterId, "notebook", name);
  await plane.startNotebook(id);
  const address = await plane.openNotebook(id, { port: flags.port });
  const { isTunnel } = address;
  try {
    if (flags.json) printJson({ url: address.url, isTunnel });
    else console.log(address.url);
    if (!isTunnel) return;
    note("Forwarding this address to the notebook. Press Ctrl-C to stop forwarding; the notebook keeps running.");
    await Promise.race([once(process, "SIGINT"), once(process, "SIGTERM")]);
  } finally {
    address.close();
  }
}

export async function stop(name: string, flags: CommonFlags): Promise<void> {
  const { plane, clusterId } = await openCluster(flags);
  const status = await plane.stopNotebook(await plane.findId(clusterId, "notebook", name));
  if (flags.json) printJson(status);
  else console.log("The notebook is stopped. Its contents are kept.");
}
