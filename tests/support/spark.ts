// Stock PySpark as a user runs it, in a process of its own.
import { spawn } from "node:child_process";
import { once } from "node:events";
import readline from "node:readline";

/** Runs each line of its input as a cell, and answers on a pipe of its own with the value of the last expression. */
const INTERPRETER = `
import ast, json, os, sys, textwrap, time
from pyspark.sql import SparkSession, functions as F

def connect(remote=None):
    return SparkSession.builder.remote(remote or os.environ["SPARK_REMOTE"]).create()

scope = {"__name__": "__main__", "F": F, "connect": connect, "os": os, "time": time}
if "SPARK_REMOTE" in os.environ:
    scope["spark"] = connect()
answers = os.fdopen(3, "w", buffering=1)
for line in sys.stdin:
    try:
        cell = ast.parse(textwrap.dedent(json.loads(line)))
        last = cell.body.pop() if isinstance(cell.body[-1], ast.Expr) else None
        exec(compile(cell, "<cell>", "exec"), scope)
        answer = {"value": last and eval(compile(ast.Expression(last.value), "<cell>", "eval"), scope)}
    except Exception as error:
        answer = {"error": f"{type(error).__name__}: {error}"}
    print(json.dumps(answer, default=str), file=answers)
`;

const clients = new Set<SparkClient>();

/**
 * An interactive PySpark client. Its cells share `spark`, `F` (the SQL functions), `os`, `time`, and `connect(remote)`,
 * which makes a further session. Without a `sparkRemote` there is no `spark` until a cell makes one.
 */
export class SparkClient {
  child;
  answers;
  closed;
  output = "";

  constructor(sparkRemote?: string, env = {}) {
    this.child = spawn("python", ["-c", INTERPRETER], {
      env: { ...process.env, SPARK_REMOTE: sparkRemote, ...env },
      stdio: ["pipe", "pipe", "pipe", "pipe"],
    });
    for (const stream of [this.child.stdout, this.child.stderr]) stream.on("data", (text) => (this.output += text));
    this.child.stdin.on("error", () => undefined);
    this.answers = readline.createInterface({ input: this.child.stdio[3] })[Symbol.asyncIterator]();
    this.closed = once(this.child, "close").finally(() => clients.delete(this));
    clients.add(this);
  }

  /** The value of the cell's last expression, as JSON has it. A Python exception is thrown with its text. */
  async run(cell: string) {
    this.child.stdin.write(`${JSON.stringify(cell)}\n`);
    const { done, value: line } = await this.answers.next();
    if (done) throw new Error(`The PySpark client ended:\n${this.output}`);
    const { value, error } = JSON.parse(line);
    if (error) throw new Error(error);
    return value;
  }

  /** The text of the exception that the cell must raise. */
  failure(cell: string) {
    return this.run(cell).then(
      (value) => Promise.reject(new Error(`Expected the cell to fail, but it gave ${JSON.stringify(value)}.`)),
      (error) => error.message,
    );
  }

  /** Ends as a script does that never calls `spark.stop()`. */
  async exit() {
    this.child.stdin.end();
    await this.closed;
  }

  async kill() {
    this.child.kill("SIGKILL");
    await this.closed;
  }
}

/** Runs one cell in a new client, stops its session, and gives the cell's value. */
export async function runSpark(sparkRemote: string, cell: string, env = {}) {
  const client = new SparkClient(sparkRemote, env);
  try {
    const value = await client.run(cell);
    await client.run("spark.stop()");
    return value;
  } finally {
    await client.kill();
  }
}

export async function killSparkClients() {
  await Promise.all([...clients].map((client) => client.kill()));
}
