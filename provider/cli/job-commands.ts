import type { Command } from "commander";
import type { ConnectFlags } from "./connect";

/** The commands of those who run jobs on a profile. */
export function addJobCommands(program: Command): void {
  program
    .command("connect")
    .description("print a profile's SPARK_REMOTE, or run a command with it set")
    .argument("<profile>", "its name or id")
    .argument("[command...]", "after --, a command to run")
    .option("--session <id>", "reach an open session instead of a new one")
    .option("--tunnel", "go through the Kubernetes API even if the gateway has a hostname")
    .option("--port <number>", "the tunnel's loopback port (default: any free one)", Number)
    .action(async (profile: string, command: string[], flags: ConnectFlags) =>
      (await import("./connect")).connect(profile, command, { ...program.opts(), ...flags }),
    );
}
