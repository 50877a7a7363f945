import { readFileSync, statSync } from "node:fs";
import type { ServerResponse } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";

const POLL_MS = 100;

const linesOf = (text: string) => text.match(/[^\n]*\n|[^\n]+$/g) ?? [];

/** The output of one run of a container. The process writes the file itself, so times come from watching it grow. */
export class ContainerLog {
  private readonly growth: { size: number; time: string }[] = [];
  private readonly timer = setInterval(() => this.measure(), POLL_MS);
  private isOpen = true;

  constructor(readonly path: string) {}

  close(): void {
    clearInterval(this.timer);
    this.measure();
    this.isOpen = false;
  }

  tail(count: number): Buffer {
    return Buffer.from(linesOf(this.read()).slice(-count).join(""), "latin1");
  }

  /** Serves `pods/log`, with `follow`, `tailLines`, `timestamps` and `limitBytes`. */
  async stream(query: URLSearchParams, response: ServerResponse): Promise<void> {
    const lines = linesOf(this.read());
    const skipped = Math.max(lines.length - Number(query.get("tailLines") ?? Infinity), 0);
    let offset = lines.slice(0, skipped).join("").length;
    let allowance = Number(query.get("limitBytes") ?? Infinity);
    response.writeHead(200, { "content-type": "text/plain" }).flushHeaders();

    for (let follows = true; follows && allowance > 0 && !response.destroyed;) {
      follows = query.get("follow") === "true" && this.isOpen;
      let text = "";
      for (const line of this.measure() > offset ? linesOf(this.read().slice(offset)) : []) {
        if (follows && !line.endsWith("\n")) break;
        offset += line.length;
        text += query.get("timestamps") === "true" ? `${this.timeOf(offset)} ${line}` : line;
      }
      response.write(text.slice(0, allowance), "latin1");
      allowance -= text.length;
      if (follows) await sleep(POLL_MS);
    }
    response.end();
  }

  /** In Latin-1, a character is a byte, and any bytes survive. */
  private read(): string {
    return readFileSync(this.path, "latin1");
  }

  private measure(): number {
    const size = statSync(this.path, { throwIfNoEntry: false })?.size ?? 0;
    if (size !== this.growth.at(-1)?.size) this.growth.push({ size, time: now() });
    return size;
  }

  private timeOf(offset: number): string {
    return this.growth.find(({ size }) => size >= offset)?.time ?? now();
  }
}

const now = () => new Date().toISOString().replace("Z", "000000Z");
