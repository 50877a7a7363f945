// Stock PySpark as a user runs it, in a process of its own.
import { spawn } from "node:child_process";
import { on } from "node:events";
import net from "node:net";
import path from "node:path";
import readline from "node:readline";
import { scratchFolder } from "./setup";

/**
 * Imports PySpark, which takes a second, and then forks a client for each line of its input. A client connects twice
 * to the socket that the line names. It prints to the first connection. On the second it gives its pid, and then runs
 * each line as a cell and answers with the value of the last expression.
 */
const FORK_SERVER = `
import ast, gc, json, os, signal, socket, sys, textwrap, time, warnings
from pyspark.sql import SparkSession, functions as F
import pyspark.sql.connect.session

gc.freeze()
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
for line in sys.stdin:
    # Python warns of the idle threads that NumPy and Arrow start, though both restart them after a fork.
    with warnings.catch_warnings(action="ignore"):
        if os.fork() == 0:
            break
else:
    os._exit(0)

signal.signal(signal.SIGCHLD, signal.SIG_DFL)
request = json.loads(line)
output, cells = socket.socket(socket.AF_UNIX), socket.socket(socket.AF_UNIX)
output.connect(request["socket"])
cells.connect(request["socket"])
for number, source in enumerate([os.open(os.devnull, os.O_RDONLY), output.fileno(), output.fileno()]):
    os.dup2(source, number)
answers = os.fdopen(cells.detach(), "w", buffering=1)
print(os.getpid(), file=answers, flush=True)

def connect(remote=None):
    return SparkSession.builder.remote(remote or os.environ["SPARK_REMOTE"]).create()

scope = {"__name__": "__main__", "F": F, "connect": connect, "os": os, "time": time}
if "remote" in request:
    os.environ["SPARK_REMOTE"] = request["remote"]
if "SPARK_REMOTE" in os.environ:
    scope["spark"] = connect()
for line in os.fdopen(answers.fileno(), closefd=False):
    try:
        cell = ast.parse(textwrap.dedent(json.loads(line)))
        last = cell.body.pop() if isinstance(cell.body[-1], ast.Expr) else None
        exec(compile(cell, "<cell>", "exec"), scope)
        answer = {"value": last and eval(compile(ast.Expression(last.value), "<cell>", "eval"), scope)}
    except Exception as error:
        answer = {"error": f"{type(error).__name__}: {error}"}
    print(json.dumps(answer, default=str), file=answers)
`;

const START_TIMEOUT_MS = 120_000;

let forkServer;

/** Python and gRPC read some variables as they are imported, so other variables take a new server. */
function forkServerFor(variables: object) {
  const options = { env: { ...process.env, SPARK_REMOTE: undefined, ...variables }, cwd: process.cwd() };
  const key = JSON.stringify(options);
  if (forkServer?.key !== key) {
    forkServer?.child.stdin.end();
    const child = spawn("python", ["-c", FORK_SERVER], { ...options, stdio: ["pipe", "ignore", "inherit"] });
    child.stdin.on("error", () => undefined);
    // It ends with its input, and so with the tests.
    child.unref();
    forkServer = { key, child };
  }
  return forkServer.child;
}

async function forkClient(remote: string | undefined, variables: object, onOutput: (text: Buffer) => void) {
  const socket = path.join(scratchFolder("spark"), "socket");
  const listener = net.createServer().listen(socket);
  const connections = on(listener, "connection", { signal: AbortSignal.timeout(START_TIMEOUT_MS) });
  const accept = async (): Promise<net.Socket> => (await connections.next()).value[0].on("error", () => undefined);
  try {
    forkServerFor(variables).stdin.write(`${JSON.stringify({ socket, remote })}\n`);
    const output = (await accept()).on("data", onOutput);
    const closed = new Promise((resolve) => output.on("close", resolve));
    const cells = await accept();
    const reader = readline.createInterface({ input: cells }).on("error", () => undefined);
    const answers = reader[Symbol.asyncIterator]();
    return { pid: Number((await answers.next()).value), output, cells, answers, closed };
  } finally {
    listener.close();
  }
}

const clients = new Set<SparkClient>();

/**
 * An interactive PySpark client. Its cells share `spark`, `F` (the SQL functions), `os`, `time`, and `connect(remote)`,
 * which makes a further session. Without a `sparkRemote` there is no `spark` until a cell makes one.
 */
export class SparkClient {
  output = "";
  private readonly started: ReturnType<typeof forkClient>;

  constructor(sparkRemote?: string, env = {}) {
    this.started = forkClient(sparkRemote, env, (text) => (this.output += text));
    clients.add(this);
    const forget = () => clients.delete(this);
    this.started.then(({ closed }) => closed).then(forget, forget);
  }

  /** The value of the cell's last expression, as JSON has it. A Python exception is thrown with its text. */
  async run(cell: string) {
    const { cells, answers, closed } = await this.started;
    cells.write(`${JSON.stringify(cell)}\n`);
    // A client that dies with a cell unread resets the connection.
    const { value: line } = await answers.next().catch(() => ({ value: undefined }));
    if (line === undefined) {
      await closed;
      throw new Error(`The PySpark client ended:\n${this.output}`);
    }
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
    const { cells, closed } = await this.started;
    cells.end();
    await closed;
  }

  async kill() {
    const { pid, output, closed } = await this.started;
    try {
      if (!output.closed) process.kill(pid, "SIGKILL");
    } catch {
      // It has just ended.
    }
    await closed;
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
