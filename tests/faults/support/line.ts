import { once } from "node:events";
import net from "node:net";

/** A TCP relay between a client and a local gateway, which breaks at a chosen byte of the answers. */
export class Line {
  private readonly sockets = new Set<net.Socket>();
  private readonly server = net.createServer({ noDelay: true, pauseOnConnect: true }, (near) => this.join(near));
  private planned?: { at: number; meanwhile: () => Promise<unknown> };
  private repaired: Promise<unknown> = Promise.resolve();
  /** The bytes that have gone to the client since `breakAt`. */
  passed = 0;

  private constructor(private readonly port: number) {}

  static async to(remote: string) {
    const line = new Line(Number(/:(\d+)\//.exec(remote)[1]));
    await once(line.server.listen(0, "127.0.0.1"), "listening");
    return { line, remote: remote.replace(/:\d+\//, `:${line.server.address().port}/`) };
  }

  /** `meanwhile` runs before the client notices. */
  breakAt(at: number, meanwhile = async () => undefined) {
    this.passed = 0;
    this.planned = { at, meanwhile };
  }

  /** Whether it has broken as planned, once that is over. */
  async hasBroken() {
    await this.repaired;
    return this.planned === undefined;
  }

  close() {
    this.server.close();
    this.cut();
  }

  private cut() {
    for (const socket of this.sockets) socket.destroy();
    this.sockets.clear();
  }

  private join(near: net.Socket) {
    const far = net.connect({ port: this.port, host: "127.0.0.1", noDelay: true });
    for (const socket of [near, far]) this.sockets.add(socket.on("error", () => undefined));
    near.pipe(far);
    near.on("drain", () => far.resume());
    const pass = (bytes: Buffer) => {
      const room = (this.planned?.at ?? Infinity) - this.passed;
      this.passed += bytes.length;
      if (!near.write(bytes.subarray(0, room))) far.pause();
      if (bytes.length < room) return;
      // What the gateway sends from now on is lost on the way.
      far.off("data", pass).resume();
      this.repaired = this.planned.meanwhile().finally(() => this.cut());
      this.repaired.catch(() => undefined);
      this.planned = undefined;
    };
    far.on("data", pass);
  }
}
