import { credentials, Metadata } from "@grpc/grpc-js";
import { EngineClient } from "@pulumi/pulumi/proto/engine_grpc_pb";
import { LogRequest, LogSeverity } from "@pulumi/pulumi/proto/engine_pb";

const LOG_TIMEOUT_MS = 10_000;

/** `status` shows beside the resource while it is worked on. The others also stay in the summary. */
export type Level = "status" | "info" | "warning";

/** Shows a line under a resource. It never fails: a lost line is no reason to fail a deployment. */
export type EngineLog = (urn: string, level: Level, message: string) => Promise<void>;

export function engineLog(address: string): EngineLog {
  // The engine is on loopback, where a proxy from the environment cannot reach it.
  const engine = new EngineClient(address, credentials.createInsecure(), { "grpc.enable_http_proxy": 0 });
  return (urn, level, message) => {
    const request = new LogRequest()
      .setUrn(urn)
      .setMessage(message)
      .setSeverity(level === "warning" ? LogSeverity.WARNING : LogSeverity.INFO)
      .setEphemeral(level === "status");
    const options = { deadline: Date.now() + LOG_TIMEOUT_MS };
    return new Promise((resolve) => engine.log(request, new Metadata(), options, () => resolve()));
  };
}
