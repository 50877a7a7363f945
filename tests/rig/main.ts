// The body of scripts/with-rig.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { isatty } from "node:tty";
import { startRig } from ".";
import { exitCodeOf } from "./support/process";

async function main([command, ...args]: string[]): Promise<number> {
  const rig = await startRig();
  try {
    const child = spawn(command, args, { env: rig.env, stdio: "inherit" });
    for (const signal of ["SIGTERM", "SIGHUP"] as const) process.on(signal, () => child.kill(signal));
    // A terminal sends Ctrl-C to the command too, and Pulumi takes a second one as an order to stop without saving.
    process.on("SIGINT", () => isatty(0) || child.kill("SIGINT"));
    const [code, signal] = await once(child, "exit");
    return exitCodeOf(code, signal);
  } finally {
    await rig.stop();
  }
}

main(process.argv.slice(2)).then(
  (code) => process.exit(code),
  (error: NodeJS.ErrnoException) => {
    console.error(`pulumi-sail: ${error.message}`);
    process.exit(error.code === "ENOENT" ? 127 : 1);
  },
);
