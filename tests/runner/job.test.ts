import { execFileSync } from "node:child_process";
import path from "node:path";
import { expect } from "expect";
import { waitFor } from "../rig/support/wait";
import { scratchFolder } from "../support/setup";
import { Command, fileWith, installed, isRunning, killCommands, runnerScript, wheel } from "./support";

const REMOTE = "sc://127.0.0.1:9/;x-sail-token=the-runs-token";

function job(more, options?) {
  return new Command("job", { sparkRemote: REMOTE, env: {}, args: [], automaticRestarts: 0, ...more }, options);
}

function script(code: string, more = {}) {
  return job({ work: { script: fileWith("my job.py", `import json, os, subprocess, sys, time\n${code}`) }, ...more });
}

/** Fails until its third attempt. */
function flaky(automaticRestarts: number) {
  const code = `
assert os.listdir() == []
open("left-behind", "w").close()
with open(sys.argv[1], "a") as count:
    count.write("x")
    sys.exit(0 if count.tell() == 3 else 10 + count.tell())`;
  return script(code, { automaticRestarts, args: [path.join(scratchFolder(), "count")] }).ended();
}

const WITH_CHILD = `print("pids", os.getpid(), subprocess.Popen(["sleep", "600"]).pid)`;

describe("the job runner", () => {
  afterEach(killCommands);

  it("gives a script its arguments and variables exactly", async () => {
    const args = ["", "two words", "$(HOME)", "a$$b", "--flag=*", "'\"\n", "żółć"];
    const code = `print(json.dumps([sys.argv[1:], os.environ["ODD"], os.environ["SPARK_REMOTE"]]))`;
    const { output, ...result } = await script(code, { args, env: { ODD: "a\n$b" } }).ended();
    expect(JSON.parse(output)).toEqual([args, "a\n$b", "sc://127.0.0.1:9/;x-sail-token=***"]);
    expect(result).toEqual({ step: "ended", attempts: 1, exitCode: 0, code: 0 });
  });

  it("restarts as often as it may, each time in an empty folder, and exits as the last attempt did", async () => {
    const [never, once, twice, always] = await Promise.all([0, 1, 2, -1].map(flaky));
    expect(never).toMatchObject({ code: 11, attempts: 1, failure: { code: "run.failed" } });
    expect(once).toMatchObject({ code: 12, attempts: 2, failure: { code: "run.failed" } });
    expect(twice).toMatchObject({ code: 0, attempts: 3 });
    expect(twice.output).toContain("Attempt 2 of 3 failed with exit code 12. Restarting");
    expect(always).toMatchObject({ code: 0, attempts: 3 });
  });

  it("hides a secret that is split across writes, escaped or on several lines", async () => {
    const secret = 'first "line"\nsecond-lïne';
    const code = `
secret = os.environ["SECRET"]
for byte in f"<{secret}>".encode():
    os.write(2, bytes([byte]))
    time.sleep(0.005)
print(json.dumps(secret), [secret], "first of all", end=" fir")`;
    const { output } = await script(code, { env: { SECRET: secret }, secrets: [secret, "1"] }).ended();
    expect(output).toBe(`<***>"***" ['***'] first of all fir`);
  });

  it("hides secrets in another program's log", () => {
    const input = `${JSON.stringify({ secrets: ["hunter22", "hunter22-longer"] })}\nhunter22-longer, hunter22`;
    expect(execFileSync("python", ["-I", runnerScript, "redact"], { input, encoding: "utf8" })).toBe("***, ***");
  });

  it("ends what an attempt leaves running", async () => {
    const { code, output } = await script(WITH_CHILD).ended();
    expect(code).toBe(0);
    expect(isRunning(output.trim().split(" ")[2])).toBe(false);
  });

  for (const signal of ["SIGTERM", "SIGINT", "SIGKILL"]) {
    it(`leaves no process and starts no attempt after ${signal}`, async () => {
      const run = script(`${WITH_CHILD}\ntime.sleep(600)`, { automaticRestarts: -1 });
      const pids = (await run.printed(/pids (\d+) (\d+)\n/)).slice(1);
      const result = await run.stop(signal);
      await waitFor("the job's processes to end", () => !pids.some(isRunning), 5000);
      expect([result.attempts, result.failure]).toEqual([1, undefined]);
      expect(result.stopped).toBe(signal === "SIGKILL" ? undefined : true);
    });
  }

  it("refuses a script that was altered after its upload", async () => {
    const altered = { ...fileWith("job.py", "print('it ran')"), sha256: "0".repeat(64) };
    const result = await job({ work: { script: altered } }).ended();
    expect(result).toMatchObject({ attempts: 0, failure: { code: "runtime.file_unavailable" } });
    expect(result.output).not.toContain("it ran");
  });

  it("calls a wheel's console script or function, and names the scripts when it has no such one", async () => {
    const files = { "acme.py": "import sys\ndef main():\n    print(sys.argv[1:])\n    return 3\n" };
    const file = wheel(scratchFolder(), "acme-etl", { files, scripts: "acme-daily = acme:main" });
    const python = await installed({ files: [file] });
    const call = (entryPoint) => job({ work: { entryPoint, wheel: file.name }, args: ["-x"] }, { python }).ended();
    for (const entryPoint of ["acme-daily", "acme:main"]) {
      expect(await call(entryPoint)).toMatchObject({ code: 3, output: expect.stringContaining("['-x']") });
    }
    const { failure } = await call("daily");
    expect(failure).toMatchObject({ code: "run.invalid", fix: expect.stringContaining('"acme-daily"') });
  });

  it("splits SQL only at semicolons outside quotes, names and comments", () => {
    const wanted = [
      String.raw`SELECT 'a;b', 'it\'s;', 'it''s;', "c;d", r'\', '--'`,
      "SELECT /*+ hint; */ 1 AS `odd;``name` -- isn't the end;\n  FROM t",
      "SELECT /* outer /* inner; */ still; */ 2",
      "SELECT 'never closed; 3",
    ];
    const sql = `-- title;\r\n${wanted[0]};;\n${wanted[1]} ; /* only a comment */ ;\n${wanted[2]};${wanted[3]}`;
    const code = "import json, sys, sail_sql; print(json.dumps(list(sail_sql.statements(sys.argv[1]))))";
    const found = execFileSync("python", ["-B", "-c", code, sql], { cwd: path.dirname(runnerScript) });
    expect(JSON.parse(`${found}`)).toEqual([2, 3, 5, 5].map((line, index) => [line, wanted[index]]));
  });
});
