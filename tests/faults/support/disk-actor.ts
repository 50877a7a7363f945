// A local cluster's writes go to no server, so they are cut where they leave Node: in `fs/promises`.
import { AsyncLocalStorage } from "node:async_hooks";
import fs from "node:fs/promises";
import path from "node:path";
import { ControlPlane } from "../../../sdk/nodejs";
import { Declared } from "../../support/hooks";
import type { Actor, Cut } from "./actor";

const acting = new AsyncLocalStorage<DiskActor>();

/** Call it inside `describe`. */
export function interceptDisk() {
  const originals = Object.fromEntries(["writeFile", "mkdir", "rename", "rm", "rmdir"].map((name) => [name, fs[name]]));
  before(() => {
    for (const [name, original] of Object.entries(originals)) {
      fs[name] = (...args) => acting.getStore()?.write(name, original, args) ?? original(...args);
    }
  });
  after(() => Object.assign(fs, originals));
}

export class DiskActor implements Actor {
  readonly plane = new ControlPlane();
  private log: string[] = [];
  private cut?: Cut;
  private hasStruck = false;
  private goOn?: () => void;

  declare(kind, name, stack?) {
    return new Declared(kind, name, { stack });
  }

  async writesOf(work) {
    this.log = [];
    await this.run(work);
    return this.log;
  }

  run(work) {
    return acting.run(this, work);
  }

  async arm(cut: Cut) {
    [this.cut, this.hasStruck] = [{ ...cut }, false];
  }

  async isHeld() {
    return this.goOn !== undefined;
  }

  async release() {
    this.goOn?.();
    this.goOn = undefined;
  }

  async disarm() {
    this.cut = undefined;
    return this.hasStruck;
  }

  async write(name: string, original, [file, ...rest]) {
    this.log.push(`${name} ${String(file).split(path.sep).slice(-3).join("/")}`);
    const { cut } = this;
    const full = Object.assign(new Error(`ENOSPC: no space left on device, ${name} '${file}'`), { code: "ENOSPC" });
    if (this.hasStruck && cut?.way === "outage") throw full;
    if (!cut || cut.skip-- !== 0) return original(file, ...rest);
    this.hasStruck = true;
    const perform = () => original(file, ...rest);
    if (cut.way === "held") {
      const done = cut.when === "after" ? await Promise.allSettled([perform()]) : [];
      await new Promise<void>((resolve) => (this.goOn = resolve));
      if (done[0]?.status === "rejected") throw done[0].reason;
      return done[0] ? done[0].value : perform();
    }
    if (cut.when === "after") await perform().catch(() => undefined);
    // A disk that fills takes what fits.
    else if (name === "writeFile") await original(file, rest[0].slice(0, rest[0].length / 2), rest[1]);
    throw full;
  }
}
