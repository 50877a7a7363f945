import { createHash } from "node:crypto";
import fs from "node:fs/promises";
import type { Id } from "../../model/ids";
import type { Stores } from "../backend";
import type { GatewayHost } from "../launcher";
import { announceGateway } from "./gateway-process";
import { ProcessLauncher } from "./launcher";
import { layoutOf } from "./layout";
import { trimLog } from "./logs";
import { LOOPBACK } from "./ports";

export interface LocalHost extends GatewayHost {
  /** Tells whoever started the gateway that it serves. */
  announce(): Promise<void>;
  trimLog(): Promise<void>;
}

/** `bundleFile` is read at once, since an upgrade may replace it while this gateway still runs. */
export async function openOnThisMachine(
  id: Id<"cluster">,
  stores: Stores,
  port: number,
  bundleFile: string,
): Promise<LocalHost> {
  const layout = layoutOf(id);
  const bundle = createHash("sha256")
    .update(await fs.readFile(bundleFile))
    .digest("hex");
  return {
    stores,
    launcher: new ProcessLauncher(layout),
    listen: { host: LOOPBACK, port },
    syncMs: 250,
    announce: () => announceGateway(layout, { bundle, port }),
    trimLog: () => trimLog(layout.gatewayLog),
  };
}
