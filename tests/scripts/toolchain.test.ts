import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { expect } from "expect";
import { CHECKOUT, run, succeed } from "../support/pulumi";
import { scratchFolder } from "../support/setup";

const SYSTEM = "bash sh cat chmod cut grep ln mkdir readlink rm sleep tail touch tr".split(" ");

/** Takes the options of Pulumi's installer, and downloads with curl as that does. */
const INSTALLER = `set -e
[ "$1 $3 $5" = "--version --install-root --no-edit-path" ]
mkdir "$4/bin"
echo "part of a release" >"$4/bin/leftover"
curl --fail --silent --show-error --output "$4/bin/pulumi" "https://get.pulumi.com/releases/$2"
chmod +x "$4/bin/pulumi"`;

/** The real curl, led to the test's server. It refuses every other address. */
const curlAt = (real: string, origin: string) => `#!/usr/bin/env bash
echo "curl $*" >>"$CALLS"
for word in "$@"; do
  case $word in
  https://get.pulumi.com | https://get.pulumi.com/*) word=${origin}\${word#https://get.pulumi.com} ;;
  *://*) exit 99 ;;
  esac
  words+=("$word")
done
exec "${real}" --disable "\${words[@]}"`;

const GO = `#!/bin/sh
echo "go $1" >>"$CALLS"
if [ "$1" = mod ]; then touch go.mod; fi
if [ "$1" = build ]; then mkdir -p bin && echo "echo built" >bin/pulumi && chmod +x bin/pulumi; fi`;

describe("the toolchain", () => {
  const real = {};
  let dir, server, answers;

  before(async () => {
    const names = [...SYSTEM, "curl"];
    const { stdout } = await succeed("bash", ["--norc", "-c", 'type -P "$@"', "-", ...names]);
    stdout.split("\n", names.length).forEach((file, at) => (real[names[at]] = file));
  });
  beforeEach(async () => {
    answers = {
      installer: (response) => response.end(INSTALLER),
      release: (response) => response.end("echo downloaded"),
    };
    server = http.createServer(({ url }, response) => answers[url === "/" ? "installer" : "release"](response));
    await once(server.listen(0, "127.0.0.1"), "listening");
    dir = scratchFolder("toolchain");
    for (const name of SYSTEM) fs.symlinkSync(real[name], path.join(dir, name));
    const standIns = { curl: curlAt(real.curl, `http://127.0.0.1:${server.address().port}`), go: GO };
    for (const [name, text] of Object.entries(standIns)) fs.writeFileSync(path.join(dir, name), text, { mode: 0o755 });
  });
  afterEach(() => server.close().closeAllConnections());

  /** Runs lines of bash with the toolchain's functions, a cache of the test's own, and only its folder on PATH. */
  async function bash(lines: string) {
    const env = { PATH: dir, PULUMI_SAIL_TOOLS: path.join(dir, "cache"), CALLS: path.join(dir, "calls") };
    fs.writeFileSync(env.CALLS, "");
    const script = `set -euo pipefail; . ./cache.sh; . ./pulumi.sh; ${lines}`;
    const result = await run(real.bash, ["--norc", "-c", script], {
      cwd: path.join(CHECKOUT, "scripts", "tools"),
      env,
    });
    return { ...result, calls: fs.readFileSync(env.CALLS, "utf8") };
  }
  const pulumi = () => bash("install_pulumi; pulumi");
  const without = (name) => fs.rmSync(path.join(dir, name));

  it("takes Pulumi from its installer though Go is there, with time limits on every download", async () => {
    const { stdout, calls } = await pulumi();
    expect(stdout).toBe("downloaded\n");
    expect(calls).toMatch(/^(curl --connect-timeout 5 .*--speed-time .*\n){2}$/);
    expect(await pulumi()).toMatchObject({ output: "downloaded\n", calls: "" });
  });

  const failures = {
    "refuses the connection": [() => server.close(), /curl: \(7\)/],
    "never answers": [() => (answers.installer = () => undefined), /curl: \(28\)/],
    "is an empty page": [() => (answers.installer = (response) => response.end()), /installed nothing/],
    "cannot get the release": [() => (answers.release = (response) => response.writeHead(403).end()), /403/],
  };
  for (const [title, [arrange, reason]] of Object.entries(failures)) {
    it(`says why and builds Pulumi from source when the installer ${title}`, async () => {
      arrange();
      const { stdout, output } = await pulumi();
      expect(stdout).toBe("built\n");
      expect(output).toMatch(/Trying Pulumi's installer\n[^]*did not work: .*\n.*Building it from source/);
      expect(output).toMatch(reason);
      expect(fs.globSync("cache/**/leftover", { cwd: dir })).toEqual([]);
    });
  }

  it("builds Pulumi where there is no curl, and goes on using that build once there is", async () => {
    fs.renameSync(path.join(dir, "curl"), path.join(dir, "hidden"));
    expect(await pulumi()).toMatchObject({ stdout: "built\n", calls: "go mod\ngo get\ngo build\n" });
    fs.renameSync(path.join(dir, "hidden"), path.join(dir, "curl"));
    expect(await pulumi()).toMatchObject({ output: "built\n", calls: "" });
  });

  it("says what to install when the installer fails and there is no Go, and tries afresh the next time", async () => {
    without("go");
    const { release } = answers;
    answers.release = (response) => response.writeHead(503).end();
    expect(await pulumi()).toMatchObject({ code: 1, output: expect.stringMatching(/503[^]*or install Go/) });
    answers.release = release;
    expect((await pulumi()).stdout).toBe("downloaded\n");
  });

  it("says what to install when there is neither curl nor Go", async () => {
    ["curl", "go"].forEach(without);
    expect(await pulumi()).toMatchObject({ code: 1, output: expect.stringContaining("install Go or curl") });
  });

  it("shows a long step's latest line while it lasts", async () => {
    const { stdout } = await bash(String.raw`progress_seconds=1
      slow() {
        printf 'Compiling\n10 %%\r20 %%\r'
        for _ in {1..600}; do grep -q '20 %' "$tools/said" && return || sleep 0.1; done
      }
      with_progress "Working" "$tools/log" slow 2>"$tools/said"
      cat "$tools/said"`);
    expect(stdout).toMatch(/^pulumi-sail: Working\n[^]*still working \(\d+ s\): 20 %\n/);
  });
});
