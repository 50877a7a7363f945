import { stopReasons } from "../../model/runtimes/stop-reasons";
import { type StopReason, isServing } from "../../model/runtimes/record";
import type { Context } from "../context";
import type { KeptRecord } from "./kept-record";
import type { LiveSession } from "../sessions/live-session";
import { warn } from "../log";
import { NotebookProxy } from "../proxy/notebook-proxy";

/** The way to a runtime's notebook, which is open for as long as its server serves. */
export class LiveNotebook {
  proxy?: NotebookProxy;

  constructor(
    private readonly context: Context,
    private readonly record: KeptRecord,
  ) {}

  /** Opens or closes the proxy, as the record calls for. */
  follow(): void {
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
  idleStopReason(sessions: Iterable<LiveSession>): StopReason | undefined {
    const { notebook } = this.record.value;
    if (!notebook || !this.proxy) return undefined;
    const activeAt = Math.max(this.proxy.activeAt, ...Array.from(sessions, (session) => session.activeAt));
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
