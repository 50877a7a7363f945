import { expect } from "expect";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { controlOf } from "../rig/control";
import { kubectl } from "../rig/support/kubectl";
import { waitFor } from "../rig/support/wait";

const script = (name: string) => join(__dirname, "../../scripts", name);

/** As if the caller were inside neither script. */
const outside = { ...process.env, PULUMI_SAIL_CHECKOUT: "", PULUMI_SAIL_SKIP_BUILD: "1", RIG_KEEP: "" };

function isRunning(pid: number): boolean {
  const state = spawnSync("ps", ["-o", "stat=", "-p", String(pid)], { encoding: "utf8" }).stdout.trim();
  return state !== "" && !state.startsWith("Z");
}

function descendantsOf(root: number): number[] {
  const table = execFileSync("ps", ["-A", "-o", "pid=,ppid="], { encoding: "utf8" });
  const pairs = [...table.matchAll(/(\d+) +(\d+)/g)].map(([, pid, parent]) => [Number(pid), Number(parent)]);
  const below = (pid: number): number[] =>
    pairs.flatMap(([child, parent]) => (parent === pid ? [child, ...below(child)] : []));
  return below(root);
}

describe("the scripts", () => {
  let dir: string;
  beforeEach(() => (dir = realpathSync(mkdtempSync(join(tmpdir(), "sail-scripts-")))));
  afterEach(() => rmSync(dir, { recursive: true }));

  it("with-tools keeps the caller's folder, input, output and exit code", () => {
    const options = { cwd: dir, env: outside, input: "input", encoding: "utf8" } as const;
    const result = spawnSync(script("with-tools"), ["sh", "-c", "pwd; cat; exit 7"], options);
    expect(result).toMatchObject({ stdout: `${dir}\ninput`, status: 7 });
  });

  it("installs a tool once for callers that race, and again after an install that was cut off", async () => {
    writeFileSync(
      join(dir, "install"),
      `set -euo pipefail; . "${script("tools/cache.sh")}"
      fill() { echo run >>"$tools/runs"; if [ -n "$2" ]; then kill -KILL $$; fi; sleep 0.3; }
      install_once tool "a tool" fill "$1"`,
    );
    const env = { ...process.env, PULUMI_SAIL_TOOLS: dir };
    const install = (cutOff = "") =>
      once(spawn("bash", [join(dir, "install"), cutOff], { env, stdio: "ignore" }), "exit");
    await install("yes");
    expect(await Promise.all([install(), install(), install()])).toEqual(Array(3).fill([0, null]));
    expect(readFileSync(join(dir, "runs"), "utf8")).toBe("run\nrun\n");
  });

  it("with-rig gives a second rig of its own, and leaves nothing behind even when it is killed", async () => {
    const command = ["node", "-e", "console.log(JSON.stringify(process.env)); process.stdin.resume()"];
    const env = { ...outside, AWS_PROFILE: "the-callers-own" };
    const child = spawn(script("with-rig"), command, { cwd: dir, env, stdio: ["pipe", "pipe", "inherit"] });
    try {
      const inner = JSON.parse((await once(createInterface(child.stdout), "line"))[0]);
      expect(inner.AWS_PROFILE).toBeUndefined();
      expect(inner.AWS_ENDPOINT_URL).not.toBe(process.env.AWS_ENDPOINT_URL);

      const control = controlOf(inner);
      await control.removeKarpenter();
      expect(kubectl("get crds", undefined, inner)).toBe("");
      await control.installKarpenter();
      kubectl("wait ec2nodeclass/default --for=condition=SubnetsReady", undefined, inner);

      kubectl(`run sleeper --image=${inner.RIG_REGISTRY}/library/node:24-slim -- sleep 600`, undefined, inner);
      const pod = await waitFor("the pod", () => control.containerPid("default", "sleeper"));
      const processes = descendantsOf(child.pid!);
      expect(processes).toContain(pod);
      child.kill("SIGKILL");
      await waitFor("the rig to go", () => !processes.some(isRunning) && !existsSync(inner.RIG_DIR));
    } finally {
      child.kill("SIGKILL");
    }
  });
});
