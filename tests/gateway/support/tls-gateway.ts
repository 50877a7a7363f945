// The gateway as it listens on EKS, with TLS and a tunnel port, over a local cluster's records and processes.
import fs from "node:fs";
import path from "node:path";
import { ProcessLauncher } from "../../../provider/backends/local/runtimes/launcher";
import { layoutOf } from "../../../provider/backends/local/files/layout";
import { localStores } from "../../../provider/backends/local/stores";
import { startGateway } from "../../../provider/gateway/gateway";
import { parseId } from "../../../provider/model/ids";

const [clusterId, certificates, port, tunnelPort] = process.argv.slice(2);
const id = parseId(clusterId, "cluster");
const read = (name: string) => fs.readFileSync(path.join(certificates, name));

void startGateway(id, {
  stores: localStores(id.location.dir),
  launcher: new ProcessLauncher(layoutOf(id)),
  listen: { host: "127.0.0.1", port: Number(port) },
  tls: async () => ({ key: read("server.key"), cert: read("server.crt") }),
  tunnelPort: Number(tunnelPort),
});
