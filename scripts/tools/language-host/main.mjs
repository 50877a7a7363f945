// Stands in for pulumi-language-nodejs, which a CLI built from Go lacks. Like the real one, it only launches the
// runners that ship in the program's own @pulumi/pulumi. The engine starts it when needed, and shows its output.
import { createRequire } from "node:module";
import { createServer } from "node:net";
import process from "node:process";
import { setInterval } from "node:timers";
import { signalAll, startPlugin, startProgram } from "./launch.mjs";
import { answerProbe } from "./probe.mjs";

const sdk = createRequire(createRequire(import.meta.url).resolve("@pulumi/pulumi"));
const grpc = sdk("@grpc/grpc-js");
const { Empty } = sdk("google-protobuf/google/protobuf/empty_pb");
const { LanguageRuntimeService } = sdk("./proto/language_grpc_pb");
const messages = sdk("./proto/language_pb");
const { PluginInfo } = sdk("./proto/plugin_pb");

const ERROR_ALREADY_SHOWN = 32;
const engineAddress = process.argv.at(-1);

const answer = (Message) => (_call, respond) => respond(null, new Message());

function run(call, respond) {
  const finish = (error, bail = false) => respond(null, new messages.RunResponse().setError(error).setBail(bail));
  try {
    const program = startProgram(call.request, engineAddress);
    call.on("cancelled", () => program.kill("SIGINT"));
    program.on("error", (error) => finish(error.message));
    program.on("exit", (code, signal) => {
      if (code === 0 || code === ERROR_ALREADY_SHOWN) finish("", code !== 0);
      else finish(`Program exited with non-zero exit code: ${code ?? signal}`);
    });
  } catch (error) {
    finish(error.message);
  }
}

function runPlugin(call) {
  const fail = (error) => call.emit("error", { code: grpc.status.UNKNOWN, details: error.message });
  try {
    const plugin = startPlugin(call.request);
    call.on("cancelled", () => plugin.kill());
    plugin.on("error", fail);
    plugin.stdout.on("data", (data) => call.write(new messages.RunPluginResponse().setStdout(data)));
    plugin.stderr.on("data", (data) => call.write(new messages.RunPluginResponse().setStderr(data)));
    plugin.on("close", (code) => {
      call.write(new messages.RunPluginResponse().setExitcode(code ?? 1));
      call.end();
    });
  } catch (error) {
    fail(error);
  }
}

function cancel(_call, respond) {
  signalAll("SIGINT");
  respond(null, new Empty());
}

function stop(signal) {
  signalAll(signal);
  process.exit(0);
}

const server = new grpc.Server({ "grpc.max_receive_message_length": -1 });
server.addService(LanguageRuntimeService, {
  handshake: answer(messages.LanguageHandshakeResponse),
  getPluginInfo: answer(PluginInfo),
  getRequiredPackages: answer(messages.GetRequiredPackagesResponse),
  getRequiredPlugins: answer(messages.GetRequiredPluginsResponse),
  run,
  runPlugin,
  cancel,
});
const injector = server.createConnectionInjector(grpc.ServerCredentials.createInsecure());

let connections = 0;
const listener = createServer({ noDelay: true }, (socket) =>
  connections++ === 0 ? answerProbe(socket) : injector.injectConnection(socket),
);
listener.listen(0, "127.0.0.1", () => process.stdout.write(`${listener.address().port}\n`));

process.on("SIGINT", stop).on("SIGTERM", stop);

// An engine that is killed tells nobody.
const enginePid = process.ppid;
setInterval(() => process.ppid !== enginePid && stop("SIGTERM"), 1000);
