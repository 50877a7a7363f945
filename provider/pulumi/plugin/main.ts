#!/usr/bin/env node
// `pulumi-resource-sail`. The engine starts it with its own address as the last argument, and reads a port from it.
import { Server, ServerCredentials } from "@grpc/grpc-js";
import { ResourceProviderService } from "@pulumi/pulumi/proto/provider_grpc_pb";
import { engineLog } from "./engine-log";
import { pluginVersion, providerService } from "./service";

const ORPHAN_CHECK_MS = 1000;

function serve(engineAddress: string): void {
  const server = new Server({ "grpc.max_receive_message_length": -1 });
  server.addService(ResourceProviderService, providerService(engineLog(engineAddress)));
  server.bindAsync("127.0.0.1:0", ServerCredentials.createInsecure(), (error, port) => {
    if (error) throw error;
    process.stdout.write(`${port}\n`);
  });
  // An engine that is killed tells nobody. What is cut off here, the next `up` finishes.
  const enginePid = process.ppid;
  setInterval(() => process.ppid !== enginePid && process.exit(1), ORPHAN_CHECK_MS);
  process.on("SIGINT", () => process.exit(0));
}

const args = process.argv.slice(2);
// Flags for logging and tracing may come first.
const address = args.findLast((argument) => /^[\w.]+:\d+$/.test(argument));
if (address) {
  serve(address);
} else if (args.includes("--version")) {
  console.log(pluginVersion());
} else {
  console.error(
    "This is a Pulumi resource plugin, which Pulumi starts by itself. docs/guides/use-python-or-yaml.md says how to use it.",
  );
  process.exitCode = 2;
}
