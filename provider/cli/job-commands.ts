import { type Command, Option } from "commander";
import type { BoltFlags } from "./bolt";
import type { ConnectFlags } from "./connect";

function withSavedOutputs(command: Command): Command {
  return command
    .option(
      "--outputs <file>",
      "read a saved `pulumi stack output --json --show-secrets`, or - (default: $SAILCTL_OUTPUTS)",
    )
    .option("--export <name>", "which of several exported job outputs to read");
}

/** The commands of those who run jobs on a profile. */
export function addJobCommands(program: Command): void {
  const format = new Option("--format <name>", "print the settings in this form");
  withSavedOutputs(program.command("connect"))
    .description("print a profile's SPARK_REMOTE, or run a command with it set")
    .argument("<profile>", "its name or id")
    .argument("[command...]", "after --, a command to run")
    .addOption(format.choices(["shell", "dotenv", "json", "airflow"]))
    .option("--session <id>", "reach an open session instead of a new one")
    .option("--tunnel", "go through the Kubernetes API even if the gateway has a hostname")
    .option("--port <number>", "the tunnel's loopback port (default: any free one)", Number)
    .action(async (profile: string, command: string[], flags: ConnectFlags) =>
      (await import("./connect")).connect(profile, command, { ...program.opts(), ...flags }),
    );

  withSavedOutputs(program.command("bolt"))
    .description("write a profile's TOML file into a bolt-pipeliner project, or check that project")
    .argument("[profile]", "its name or id; with --check, the profile to check the project against")
    .option("--dir <folder>", "the project", ".")
    .option("--config <file>", "its ETL config, from that folder", "configs/etl_config.yaml")
    .option("--check", "write nothing: say which file bolt will use, and what will fail on Sail")
    .action(async (profile: string | undefined, flags: BoltFlags) =>
      (await import("./bolt")).bolt(profile, { ...program.opts(), ...flags }),
    );
}
