import { once } from "node:events";
import { listIn } from "../control-plane/resources/listing";
import { openNotebook } from "../control-plane/notebooks/address";
import { notebookStatus, startNotebook, stopNotebook } from "../control-plane/notebooks";
import type { NotebookSummary, WorkloadConfigSummary } from "../control-plane/resources/methods.generated";
import { mapBounded } from "../io/waiting";
import { parseId } from "../model/ids";
import { note, printJson, printTable } from "./output";
import { type CommonFlags, findNamed, openPlace } from "./place";

export interface NotebookFlags extends CommonFlags {
  readonly port?: number;
}

export async function list(flags: CommonFlags): Promise<void> {
  const { context, cluster } = await openPlace(flags);
  const notebooks = (await listIn(context, cluster, "notebook")) as NotebookSummary[];
  const all = await mapBounded(notebooks, 8, async (notebook) => ({
    ...notebook,
    ...(await notebookStatus(context, parseId(notebook.id, "notebook"))),
  }));
  if (flags.json) return printJson(all);
  const profiles = (await listIn(context, cluster, "profile")) as WorkloadConfigSummary[];
  const rows = all.map(({ name, profileId, state, runtime = "-" }) => ({
    NAME: name,
    PROFILE: profiles.find(({ id }) => id === profileId)?.name ?? "-",
    STATE: state,
    RUNTIME: runtime,
  }));
  printTable(rows, "The cluster has no notebooks.");
}

export async function start(name: string, flags: CommonFlags): Promise<void> {
  const place = await openPlace(flags);
  const status = await startNotebook(place.context, await findNamed(place, "notebook", name));
  if (flags.json) printJson(status);
  else console.log(`The notebook is running on runtime ${status.runtime}. \`sailctl notebooks open\` gives its URL.`);
}

export async function open(name: string, flags: NotebookFlags): Promise<void> {
  const place = await openPlace(flags);
  const id = await findNamed(place, "notebook", name);
  await startNotebook(place.context, id);
  const address = await openNotebook(place.context, id, { port: flags.port });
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
  const place = await openPlace(flags);
  const status = await stopNotebook(place.context, await findNamed(place, "notebook", name));
  if (flags.json) printJson(status);
  else console.log("The notebook is stopped. Its contents are kept.");
}
