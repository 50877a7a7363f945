import type { ServerResponse } from "node:http";

export interface Call {
  /** AWS's signing name (`iam`, `eks`, `s3`), or `kubernetes`. */
  service: string;
  /** `CreateRole`; for Kubernetes, the HTTP method. */
  action: string;
  writes: boolean;
  accessKeyId?: string;
  /** With the query string. */
  path: string;
  /** As text, with forms decoded. Empty for S3 objects. */
  body: string;
  /** Absent until the call has been answered. */
  status?: number;
}

/** Matches the calls that fit every field given. */
export interface Fault {
  service?: string;
  action?: string;
  writes?: boolean;
  /** Text in the path or the body. */
  containing?: string;
  /** How many matching calls pass first. Default: 0. */
  skip?: number;
  /** How many then fail. Default: 1. The AWS SDK tries a retryable error three times. */
  times?: number;
  /** `after` lets the call take effect, and loses its answer. Default: `before`. */
  when?: "before" | "after";
  /** Default: 500. */
  status?: number;
  /** Default: `InternalFailure`. For Kubernetes, the Status's reason. */
  code?: string;
  message?: string;
  /** Gives no answer for this long, or until the faults are cleared, and then drops the connection. */
  hangMs?: number;
}

export interface Failure {
  status: number;
  code: string;
  message: string;
}

const MAX_CALLS = 200_000;

/** The log of calls that reached the rig's fronts, and the faults that await the next ones. */
export class Traffic {
  calls: Call[] = [];
  private faults: (Fault & { skip: number; times: number })[] = [];
  private readonly hanging = new Set<ServerResponse>();

  inject(fault: Fault): void {
    this.faults.push({ skip: 0, times: 1, ...fault });
  }

  clearFaults(): void {
    this.faults = [];
    for (const response of this.hanging) response.destroy();
  }

  /** Logs a call, and returns the fault that it meets, if any. */
  admit(call: Call, response: ServerResponse): Fault | undefined {
    if (this.calls.length < MAX_CALLS) this.calls.push(call);
    response.on("close", () => response.headersSent && (call.status = response.statusCode));
    const fault = this.faults.find((candidate) => candidate.times > 0 && matches(candidate, call));
    if (!fault || fault.skip-- > 0) return undefined;
    fault.times--;
    return fault;
  }

  /** The error to answer with, or nothing if the call is left hanging. */
  strike(fault: Fault, response: ServerResponse): Failure | undefined {
    const { status = 500, code = "InternalFailure", message = "A test injected this fault.", hangMs } = fault;
    if (hangMs === undefined) return { status, code, message };
    const timer = setTimeout(() => response.destroy(), hangMs);
    this.hanging.add(response);
    response.on("close", () => {
      clearTimeout(timer);
      this.hanging.delete(response);
    });
    return undefined;
  }
}

function matches(fault: Fault, call: Call): boolean {
  const { containing = "" } = fault;
  return (
    (["service", "action", "writes"] as const).every((key) => fault[key] === undefined || fault[key] === call[key]) &&
    (call.path.includes(containing) || call.body.includes(containing))
  );
}
