import { isServing, type StopReason } from "../../model/runtimes/record";
import { stopReasons } from "../../model/runtimes/stop-reasons";
import type { GatewayContext } from "../context";
import { warn } from "../log";
import { NotebookProxy } from "../proxy/notebook-proxy";
import type { CachedRecord } from "./cached-record";
import type { OpenSession } from "./open-session";

/** Keeps a proxy open to a runtime's notebook, for as long as its server serves. */
export class NotebookEndpoint {
  proxy?: NotebookProxy;

  constructor(
    private readonly context: GatewayContext,
    private readonly record: CachedRecord,
  ) {}

  /** Opens or closes the proxy, as the record calls for. */
  syncWithRecord(): void {
    const runtime = this.record.value;
    const server = isServing(runtime) ? runtime.notebook?.server : undefined;
    if (!server) this.close();
    else if (!this.proxy) {
      this.open((this.proxy = new NotebookProxy(server))).catch((error: unknown) => {
        warn(`open a port for the notebook of ${runtime.key}`, error);
        this.close();
      });
    }
  }

  /** Why it should stop, if nobody has used it for too long. A new gateway counts from its own start. */
  idleStopReason(sessions: Iterable<OpenSession>): StopReason | undefined {
    const { notebook } = this.record.value;
    if (!notebook || !this.proxy) return undefined;
    const activeAt = Math.max(this.proxy.activeAt, ...Array.from(sessions, ({ activity }) => activity.activeAt));
    return Date.now() > activeAt + notebook.idleMs ? stopReasons.notebookIdle(notebook.idleMs) : undefined;
  }

  private async open(proxy: NotebookProxy): Promise<void> {
    const { notebookHost } = this.context;
    // On the same port as before a restart, an open page finds it again.
    const proxyPort = notebookHost && (await proxy.listen(notebookHost, this.record.value.notebook?.proxyPort));
    if (proxy !== this.proxy) return proxy.close();
    this.record.change(({ notebook, ...runtime }) => ({
      ...runtime,
      serving: true,
      notebook: notebook && { ...notebook, proxyPort: proxyPort || undefined },
    }));
  }

  private close(): void {
    this.proxy?.close();
    this.proxy = undefined;
  }
}
