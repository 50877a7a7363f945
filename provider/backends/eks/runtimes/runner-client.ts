import http from "node:http";
import { member } from "../../../model/json";
import type { RunnerStatus } from "../../../runner/contract";
import type { OutputChunk } from "../../runner-output";
import { parseStatus } from "../../runner-tasks";
import { readBody } from "../http";
import { RUNNER_PORT, runnerPath } from "./names";

const TIMEOUT_MS = 4000;
/** Users' code runs in the pod that answers, and must not be able to fill the gateway's memory. */
const MAX_ANSWER_BYTES = 2 << 20;

/** What pod/server.py says of the runner in a driver's pod. */
export interface RunnerReport {
  readonly started: boolean;
  /** It was told to stop: by the gateway, or because its pod or its engine is ending. */
  readonly stopping: boolean;
  /** Its process is gone, so `status` and `output` are final. */
  readonly ended: boolean;
  readonly exitCode?: number;
  readonly status?: RunnerStatus;
  readonly output: OutputChunk;
}

export interface RunnerRequest {
  readonly action?: "start" | "stop";
  /** Asks for at most `limit` bytes of the output after `from`: the first, or with `tail` the last. */
  readonly from: number;
  readonly limit: number;
  readonly tail?: boolean;
}

function reportOf(answer: unknown): RunnerReport {
  const [exitCode, output] = [member(answer, "exitCode"), member(answer, "output")];
  const [start, data] = [member(output, "start"), member(output, "data")];
  if (typeof start !== "number" || typeof data !== "string") throw new Error("the answer is not a runner's report");
  return {
    started: member(answer, "started") === true,
    stopping: member(answer, "stopping") === true,
    ended: member(answer, "ended") === true,
    exitCode: typeof exitCode === "number" ? exitCode : undefined,
    status: parseStatus(JSON.stringify(member(answer, "status") ?? "")),
    output: { start, data: Buffer.from(data, "base64") },
  };
}

export async function askRunner(host: string, runtimeKey: string, request: RunnerRequest): Promise<RunnerReport> {
  const { action, from, limit, tail = false } = request;
  const path = `${runnerPath(runtimeKey)}${action ? `/${action}` : ""}?from=${from}&limit=${limit}&tail=${Number(tail)}`;
  const options = { host, port: RUNNER_PORT, path, agent: false, signal: AbortSignal.timeout(TIMEOUT_MS) };
  const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
    http
      .request({ ...options, method: action ? "POST" : "GET" }, resolve)
      .on("error", reject)
      .end();
  });
  const body = await readBody(response, MAX_ANSWER_BYTES);
  if (!body) throw new Error("the answer is too long");
  if (response.statusCode !== 200) throw new Error(`HTTP ${response.statusCode}`);
  return reportOf(JSON.parse(body.toString()));
}
