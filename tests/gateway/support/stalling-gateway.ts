// A gateway over a local cluster's records and processes, whose test can stall its store and set its clock ahead.
import { EventEmitter, once } from "node:events";
import { ProcessLauncher } from "../../../provider/backends/local/runtimes/launcher";
import { layoutOf } from "../../../provider/backends/local/files/layout";
import { localStores } from "../../../provider/backends/local/stores";
import { startGateway } from "../../../provider/gateway/gateway";
import { parseId } from "../../../provider/model/ids";

const [clusterId, port] = process.argv.slice(2);
const id = parseId(clusterId, "cluster");
const stores = localStores(id.location.dir);
const events = new EventEmitter();
const realNow = Date.now;
/** `stall` is a method, a kind and the start of a key, such as `put runtime etl`. The next such call waits for `release`. */
const state = { stall: "", aheadMs: 0 };

Date.now = () => realNow() + state.aheadMs;
process.on("message", (message: object) => {
  Object.assign(state, message);
  if ("release" in message) events.emit("release", message.release);
  process.send("done");
});
process.on("disconnect", () => process.exit());

for (const method of ["get", "list", "put"]) {
  const real = stores.records[method].bind(stores.records);
  stores.records[method] = async (subject, ...rest) => {
    const { stall } = state;
    if (stall && `${method} ${subject.kind} ${subject.key}`.startsWith(stall)) {
      state.stall = "";
      process.send("stalled");
      const [how] = await once(events, "release");
      if (how === "failing") {
        state.stall = stall;
        throw new Error("The store is down.");
      }
    }
    return real(subject, ...rest);
  };
}

void startGateway(id, {
  stores,
  launcher: new ProcessLauncher(layoutOf(id)),
  listen: { host: "127.0.0.1", port: 0 },
  tunnelPort: Number(port),
  syncMs: 100,
});
