#!/usr/bin/env node
import { Command } from "commander";
import { asSailError } from "../model/errors";
import type { ConnectFlags } from "./connect";
import type { CommonFlags } from "./place";
import type { SessionFlags } from "./sessions";

// Each command is loaded when it runs, so that `--help` and a local cluster never wait for the AWS SDK.

const program = new Command("sailctl")
  .description("Shows and controls what runs on a pulumi-sail cluster.")
  .option("--cluster <id>", "the cluster's id, or its name in the stack (default: $SAILCTL_CLUSTER, else the stack's)")
  .option("-s, --stack <name>", "the Pulumi stack of the current folder (default: the selected one)")
  .option("--json", "print JSON")
  .configureHelp({ showGlobalOptions: true })
  .showHelpAfterError("Add --help to see the usage.");

const common = (): CommonFlags => program.opts();
const flagsOf = <T>(own: T): T & CommonFlags => ({ ...common(), ...own });

program
  .command("profiles")
  .description("list the profiles, with their readiness, size and what uses them")
  .action(async () => (await import("./profiles")).profiles(common()));

program
  .command("connect")
  .description("print a profile's SPARK_REMOTE, or run a command with it set")
  .argument("<profile>", "its name or id")
  .argument("[command...]", "after --, a command to run")
  .option("--session <id>", "reach an open session instead of a new one")
  .option("--tunnel", "go through the Kubernetes API even if the gateway has a hostname")
  .option("--port <number>", "the tunnel's loopback port (default: any free one)", Number)
  .action(async (profile: string, command: string[], flags: ConnectFlags) =>
    (await import("./connect")).connect(profile, command, flagsOf(flags)),
  );

const sessions = program.command("sessions").description("list, start and close sessions, and read their logs");
const SESSION = "a session's id or the start of it, or a runtime's key";

sessions
  .command("list", { isDefault: true })
  .description("list the open sessions")
  .option("--profile <name>", "only those of this profile")
  .option("--all", "also those that have ended")
  .action(async (flags: SessionFlags) => (await import("./sessions")).list(flagsOf(flags)));

sessions
  .command("start")
  .description("start a session that stays warm, and print the SPARK_REMOTE that reaches it")
  .argument("<profile>", "its name or id")
  .option("--idle-timeout <duration>", "such as 30m (default: the profile's)")
  .option("--close-delay <duration>", "(default: the profile's)")
  .option("--max-duration <duration>", "(default: the profile's)")
  .action(async (profile: string, flags: SessionFlags) => (await import("./sessions")).start(profile, flagsOf(flags)));

sessions
  .command("close")
  .description("close sessions, or runtimes with all their sessions")
  .argument("<session...>", SESSION)
  .action(async (names: string[]) => (await import("./sessions")).close(names, common()));

sessions
  .command("logs")
  .description("print what a session's installer and engine wrote")
  .argument("<session>", SESSION)
  .option("-n, --lines <number>", "how many of the last lines (default: 200)", Number)
  .action(async (name: string, flags: SessionFlags) => (await import("./sessions")).logs(name, flagsOf(flags)));

// A reader such as `head` may leave early.
process.stdout.on("error", () => process.exit());

program.parseAsync().catch((cause: unknown) => {
  const { code, field, problem, fix, message } = asSailError(cause);
  console.error(common().json ? JSON.stringify({ error: { code, field, problem, fix } }) : `error: ${message}`);
  process.exitCode = 1;
});
