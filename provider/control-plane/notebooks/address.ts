import { once } from "node:events";
import net from "node:net";
import type { Duplex } from "node:stream";
import { notebookPath } from "../../backends/launcher";
import { messageOf, SailError } from "../../model/errors";
import { clusterOf, type Id } from "../../model/ids";
import { isServing } from "../../model/runtimes/record";
import { LOOPBACK } from "../../model/uris";
import { label, notFound } from "../../resources/messages";
import type { ClusterContext } from "../context";
import { startLocalGateway } from "../reconcile/local-gateway";
import { hashToken } from "../runtimes/keys";
import { openTunnel } from "../runtimes/tunnel";
import { runtimesUsing } from "../runtimes/active";

/** An address at which a browser on this machine reaches a notebook. */
export interface NotebookAddress {
  /** It holds the notebook's token. */
  readonly url: string;
  /** Whether the address lasts only until `close`, or until this process ends. */
  readonly isTunnel: boolean;
  close(): void;
}

async function dialLoopback(port = 0): Promise<Duplex> {
  const socket = net.connect({ host: LOOPBACK, port, noDelay: true });
  await once(socket, "connect").catch((error: unknown) => {
    const problem = `The gateway does not answer for the notebook: ${messageOf(error)}.`;
    throw new SailError("gateway.unreachable", { problem, fix: "Check that the notebook still runs." });
  });
  return socket;
}

/** Leads to a notebook that is running. With `port`, the address has that loopback port. */
export async function openNotebook(
  context: ClusterContext,
  id: Id<"notebook">,
  { port }: { readonly port?: number } = {},
): Promise<NotebookAddress> {
  const record = (await context.store.resources().get(id))?.value;
  if (!record) throw notFound(id);
  await startLocalGateway(context, id);
  const runtime = (await runtimesUsing(context.store, id)).find((each) => each.serving && isServing(each));
  if (!runtime?.notebook) {
    const problem = `${label(record)} is not running.`;
    throw new SailError("notebook.not_running", { problem, fix: "`sailctl notebooks start` starts it." });
  }
  const { tokenHash, proxyPort } = runtime.notebook;
  const token = (await context.store.secretStore.get(id))?.value.token?.value;
  if (token === undefined || hashToken(token) !== tokenHash) {
    throw new SailError("notebook.token_replaced", {
      problem: `${label(record)} was started with a token that has been replaced since.`,
      fix: "Stop it and start it again. Its contents are kept.",
    });
  }
  const urlAt = (at: number): string => `http://${LOOPBACK}:${at}/?access_token=${encodeURIComponent(token)}`;
  if (proxyPort !== undefined && (port ?? proxyPort) === proxyPort) {
    return { url: urlAt(proxyPort), isTunnel: false, close: () => undefined };
  }
  const dial = (): Promise<Duplex> =>
    context.backend.dialGateway?.(clusterOf(id), notebookPath(runtime.key)) ?? dialLoopback(proxyPort);
  const tunnel = await openTunnel(dial, port, "notebook.invalid", context.settings);
  return { url: urlAt(tunnel.port), isTunnel: true, close: tunnel.close };
}
