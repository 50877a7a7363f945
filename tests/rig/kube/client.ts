import { Agent } from "node:https";
import { createInterface } from "node:readline";
import { open, parse, send } from "../support/http";

export class KubeError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** For `.catch`: the object is gone or was changed meanwhile, and the next pass will see that. */
export function ignoreRace(error: unknown): undefined {
  if (error instanceof KubeError && (error.status === 404 || error.status === 409)) return undefined;
  throw error;
}

/** Plain JSON over paths. The official client takes a second to load, and every rig would pay that. */
export class KubeClient {
  readonly agent: Agent;

  constructor(
    readonly url: string,
    private readonly ca: string,
    private readonly token: string,
    private readonly manager = "rig",
  ) {
    this.agent = new Agent({ ca, keepAlive: true });
  }

  /** A client whose writes show under this name in `managedFields`. */
  as(manager: string): KubeClient {
    return new KubeClient(this.url, this.ca, this.token, manager);
  }

  get<T>(path: string): Promise<T> {
    return this.request("GET", path);
  }

  async list<T>(path: string): Promise<T[]> {
    return (await this.get<{ items: T[] }>(path)).items;
  }

  create<T>(path: string, object: object): Promise<T> {
    return this.request("POST", path, object);
  }

  patch<T>(path: string, changes: object, kind: "merge" | "strategic-merge" = "merge"): Promise<T> {
    return this.request("PATCH", path, changes, `application/${kind}-patch+json`);
  }

  delete(path: string, options: object = {}): Promise<unknown> {
    return this.request("DELETE", path, options);
  }

  /** Ends when the server ends the watch. */
  async *watch<T>(path: string, resourceVersion: string): AsyncIterable<{ type: string; object: T }> {
    const url = `${this.url}${path}?watch=true&resourceVersion=${resourceVersion}`;
    const response = await open(url, { agent: this.agent, headers: { authorization: `Bearer ${this.token}` } });
    if (response.statusCode !== 200) throw new KubeError(response.resume().statusCode ?? 0, `Cannot watch ${path}.`);
    for await (const line of createInterface(response)) yield JSON.parse(line);
  }

  private async request<T>(method: string, path: string, body?: object, type = "application/json"): Promise<T> {
    const headers = { authorization: `Bearer ${this.token}`, "content-type": type, "user-agent": this.manager };
    const reply = await send(this.url + path, { method, headers, agent: this.agent }, body && JSON.stringify(body));
    if (reply.status >= 300) throw new KubeError(reply.status, `${method} ${path}: ${reply.body}`);
    return parse(reply);
  }
}
