import { randomUUID } from "node:crypto";
import { ControlPlane } from "../../../sdk/nodejs";
import { callsOf, clearFaults, type Fault, heldCalls, injectFault, release } from "../../rig/control";
import { Declared } from "../../support/hooks";

/**
 * What happens at a write. It is `refused`, or it and all later calls fail in an `outage`, or its connection is
 * `dropped` once, or it is `held` until `release`.
 */
export interface Cut {
  /** How many writes pass first. */
  skip: number;
  when: "before" | "after";
  way: "refused" | "outage" | "dropped" | "held";
}

/** One caller, whose writes are counted and cut apart from all others'. */
export interface Actor {
  plane: ControlPlane;
  declare(kind: string, name: string, stack?: string): Declared;
  /** Runs `work` as this caller, and gives the writes that it made. */
  writesOf(work: () => Promise<unknown>): Promise<string[]>;
  /** Starts `work` as this caller. */
  run<T>(work: () => Promise<T>): Promise<T>;
  arm(cut: Cut): Promise<void>;
  isHeld(): Promise<boolean>;
  release(): Promise<void>;
  /** Ends the cut, and says whether it struck. */
  disarm(): Promise<boolean>;
}

/** No client repeats a call after this answer, so the operation ends there. */
export const DENIED = { status: 403, code: "AccessDenied" };

const WAYS = {
  refused: DENIED,
  outage: { ...DENIED, cutsOff: true },
  dropped: { hangMs: 0 },
  held: { holds: true },
};

export function describeCall({ service, action, path }) {
  return `${service} ${action} ${service === "kubernetes" ? path.replace(/\?.*/, "") : ""}`.trim();
}

/** A caller with an access key of its own, which also signs its requests to Kubernetes. */
export class CloudActor implements Actor {
  readonly key = `actor-${randomUUID()}`;
  readonly config = { "aws:accessKey": this.key, "aws:secretKey": "dummy", "sail:waitTimeout": "4m" };
  readonly plane = new ControlPlane({ aws: { accessKey: this.key, secretKey: "dummy" }, waitTimeout: "4m" });
  private armedAt = 0;

  declare(kind, name, stack?) {
    return new Declared(kind, name, { config: this.config, stack });
  }

  async callsDuring(work) {
    const start = (await callsOf(this.key)).length;
    await work();
    return (await callsOf(this.key)).slice(start);
  }

  async writesOf(work) {
    // Whether a write loses a race with a controller is chance.
    return (await this.callsDuring(work)).filter(({ writes, status }) => writes && status !== 409).map(describeCall);
  }

  run(work) {
    return work();
  }

  async inject(fault: Fault) {
    this.armedAt = (await callsOf(this.key)).length;
    await injectFault({ ...fault, accessKeyId: this.key });
  }

  arm({ skip, when, way }: Cut) {
    return this.inject({ writes: true, skip, when, ...WAYS[way] });
  }

  async isHeld() {
    return (await heldCalls(this.key)).length > 0;
  }

  release() {
    return release(this.key);
  }

  async disarm() {
    await clearFaults(this.key);
    return (await callsOf(this.key)).slice(this.armedAt).some(({ struck }) => struck);
  }
}
