// The plugin in a process of its own, called over gRPC as the engine calls it.
import { spawn } from "node:child_process";
import { once } from "node:events";
import path from "node:path";
import readline from "node:readline";
import { promisify } from "node:util";
import { credentials, Server, ServerCredentials } from "@grpc/grpc-js";
import { EngineService } from "@pulumi/pulumi/proto/engine_grpc_pb";
import { ResourceProviderClient } from "@pulumi/pulumi/proto/provider_grpc_pb";
import * as rpc from "@pulumi/pulumi/proto/provider_pb";
import { Status } from "@pulumi/pulumi/proto/status_pb";
import { descriptions } from "../../provider/resources";
import { Empty, fromStruct, toStruct } from "../../provider/pulumi/plugin/protocol";
import { CHECKOUT } from "./pulumi";

export const PLUGIN = path.join(CHECKOUT, "dist/provider/pulumi/plugin/main.js");

/** An error as a dynamic provider throws it, with the id and the state of a partial failure. */
function failure(error) {
  const [packed] = error.metadata.get("grpc-status-details-bin");
  if (!packed) return new Error(error.details);
  const [detail] = Status.deserializeBinary(packed).getDetailsList();
  const partial = rpc.ErrorResourceInitFailed.deserializeBinary(detail.getValue_asU8());
  const properties = fromStruct(partial.getProperties());
  return Object.assign(new Error(error.details), { id: partial.getId(), properties });
}

export class Plugin {
  /** What it has asked the engine to show. */
  logs = [];
  engine = new Server();
  child;
  client;

  static async start(config = {}) {
    const plugin = new Plugin();
    const { engine, logs } = plugin;
    engine.addService(EngineService, {
      log: ({ request }, respond) => respond(null, logs.push(request.toObject()) && new Empty()),
    });
    const enginePort = await promisify(engine.bindAsync.bind(engine))(
      "127.0.0.1:0",
      ServerCredentials.createInsecure(),
    );
    plugin.child = spawn(PLUGIN, [`127.0.0.1:${enginePort}`], { stdio: ["ignore", "pipe", "inherit"] });
    const { value: port } = await readline.createInterface(plugin.child.stdout)[Symbol.asyncIterator]().next();
    const options = { "grpc.enable_http_proxy": 0 };
    plugin.client = new ResourceProviderClient(`127.0.0.1:${port}`, credentials.createInsecure(), options);
    try {
      await plugin.call("configure", new rpc.ConfigureRequest().setArgs(toStruct(config)));
    } catch (error) {
      await plugin.stop();
      throw error;
    }
    return plugin;
  }

  call(method, request) {
    return promisify(this.client[method].bind(this.client))(request).catch((error) => Promise.reject(failure(error)));
  }

  cancel() {
    return this.call("cancel", new Empty());
  }

  async stop() {
    this.client.close();
    this.engine.forceShutdown();
    if (this.child.kill("SIGINT")) await once(this.child, "exit");
  }

  /** The calls for one resource, in the shape of a dynamic provider's. `options.timeout` is its custom timeout. */
  providerFor(kind, name, options) {
    const urn = `urn:pulumi:${options.stack ?? "dev"}::tests::sail:index:${descriptions[kind].name}::${name}`;
    const send = (method, request) => this.call(method, request.setUrn(urn));
    const timed = (method, request) => send(method, request.setTimeout(options.timeout ?? 0));
    const change = (request, id, olds, news) => request.setId(id).setOlds(toStruct(olds)).setNews(toStruct(news));
    return {
      async check(olds, news) {
        const response = await send("check", new rpc.CheckRequest().setOlds(toStruct(olds)).setNews(toStruct(news)));
        return { inputs: fromStruct(response.getInputs()), failures: response.toObject().failuresList };
      },
      async diff(id, olds, news) {
        const found = (await send("diff", change(new rpc.DiffRequest(), id, olds, news))).toObject();
        const kindName = (value) =>
          Object.keys(rpc.PropertyDiff.Kind).find((key) => rpc.PropertyDiff.Kind[key] === value);
        const fields = Object.fromEntries(found.detaileddiffMap.map(([at, one]) => [at, kindName(one.kind)]));
        return {
          changes: found.changes === rpc.DiffResponse.DiffChanges.DIFF_SOME,
          replaces: found.replacesList,
          fields,
        };
      },
      async create(news, preview = false) {
        const response = await timed(
          "create",
          new rpc.CreateRequest().setProperties(toStruct(news)).setPreview(preview),
        );
        return { id: response.getId(), outs: fromStruct(response.getProperties()) };
      },
      async update(id, olds, news, preview = false) {
        const response = await timed("update", change(new rpc.UpdateRequest(), id, olds, news).setPreview(preview));
        return { outs: fromStruct(response.getProperties()) };
      },
      async read(id, olds = {}) {
        const response = await send("read", new rpc.ReadRequest().setId(id).setProperties(toStruct(olds)));
        const inputs = response.hasInputs() ? fromStruct(response.getInputs()) : undefined;
        return { id: response.getId(), props: fromStruct(response.getProperties()), inputs };
      },
      delete: (id, olds) => timed("delete", new rpc.DeleteRequest().setId(id).setProperties(toStruct(olds))),
    };
  }
}

/** `use` gives the options of a HookStack. */
export const adapters = [
  { title: "the dynamic provider", use: () => ({}) },
  { title: "the plugin", use: usePlugin },
];

/** Call it first in a `describe`. The plugin runs until that suite's own `after` hooks are done. */
export function usePlugin(config = {}) {
  let running;
  before(async function () {
    running = await Plugin.start(config);
    this.test.parent.afterAll(() => running.stop());
  });
  return { plugin: () => running };
}
