#!/usr/bin/env node
import { Command, Option } from "commander";
import { asSailError } from "../model/errors";
import { addCheckCommands } from "./check-commands";
import type { DoctorFlags } from "./doctor";
import type { DriftFlags } from "./drift";
import { addJobCommands } from "./job-commands";
import type { NotebookFlags } from "./notebooks";
import type { RunFlags } from "./runs";
import type { UsageFlags } from "./usage";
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

const profiles = program.command("profiles").description("list the profiles");

profiles
  .command("list", { isDefault: true })
  .description("list the profiles, with their readiness, size and what uses them")
  .action(async () => (await import("./profiles")).list(common()));

profiles
  .command("delete")
  .description("delete a profile that no Pulumi stack owns, such as one saved by sessions start --inline")
  .argument("<profile>", "its name or id")
  .action(async (name: string) => (await import("./profiles")).deleteProfile(name, common()));

addJobCommands(program);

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
  .option("--inline <file>", "first save the inputs in this JSON file as the profile of that name")
  .option("--idle-timeout <duration>", "such as 30m (default: the profile's)")
  .option("--close-delay <duration>", "(default: the profile's)")
  .option("--max-duration <duration>", "(default: the profile's)")
  .action(async (profile: string, flags: SessionFlags) => (await import("./sessions")).start(profile, flagsOf(flags)));

sessions
  .command("close")
  .description("close sessions, or runtimes with all their sessions")
  .argument("[session...]", SESSION)
  .option("--profile <name>", "close all the sessions of this profile instead")
  .action(async (names: string[], flags: SessionFlags) => (await import("./sessions")).close(names, flagsOf(flags)));

sessions
  .command("logs")
  .description("print what a session's installer and engine wrote")
  .argument("<session>", SESSION)
  .option("-n, --lines <number>", "how many of the last lines (default: 200)", Number)
  .action(async (name: string, flags: SessionFlags) => (await import("./sessions")).logs(name, flagsOf(flags)));

program
  .command("run")
  .description("start a run of a job, and print its id")
  .argument("<job>", "its name or id")
  .option("--wait", "stream its output, and exit with its result")
  .option("--idempotency-key <key>", "give the earlier run with this key, if there is one, instead of a new one")
  .action(async (job: string, flags: RunFlags) => (await import("./runs")).start(job, flagsOf(flags)));

const runs = program.command("runs").description("list runs, read their logs and cancel them");

runs
  .command("list", { isDefault: true })
  .description("list the runs that are active or remembered")
  .option("--job <name>", "only those of this job")
  .action(async (flags: RunFlags) => (await import("./runs")).list(flagsOf(flags)));

runs
  .command("logs")
  .description("print what a run has written")
  .argument("<run>", "its id")
  .option("-f, --follow", "go on until it ends, and exit with its result")
  .action(async (id: string, flags: RunFlags) => (await import("./runs")).logs(id, flagsOf(flags)));

runs
  .command("cancel")
  .description("stop runs, and wait until their compute is gone")
  .argument("<run...>", "their ids")
  .action(async (ids: string[]) => (await import("./runs")).cancel(ids, common()));

const notebooks = program.command("notebooks").description("list, start, open and stop notebooks");

notebooks
  .command("list", { isDefault: true })
  .description("list the notebooks, and whether they run")
  .action(async () => (await import("./notebooks")).list(common()));

notebooks
  .command("start")
  .description("start a notebook, and wait until it answers")
  .argument("<notebook>", "its name or id")
  .action(async (name: string) => (await import("./notebooks")).start(name, common()));

notebooks
  .command("open")
  .description("start a notebook if need be, and print its URL, which holds its token")
  .argument("<notebook>", "its name or id")
  .option("--port <number>", "forward the notebook to this loopback port", Number)
  .action(async (name: string, flags: NotebookFlags) => (await import("./notebooks")).open(name, flagsOf(flags)));

notebooks
  .command("stop")
  .description("stop a notebook, and keep its contents")
  .argument("<notebook>", "its name or id")
  .action(async (name: string) => (await import("./notebooks")).stop(name, common()));

program
  .command("usage")
  .description("total vCPU-hours and GiB-hours by workload and profile")
  .option("--since <time>", "a date, a time, or a duration before now (default: 30d)")
  .option("--until <time>", "(default: now)")
  .action(async (flags: UsageFlags) => (await import("./usage")).usage(flagsOf(flags)));

program
  .command("drift")
  .description("compare the cluster's records with its real objects: exits with 0 if clean, 2 on drift and 1 on error")
  .addOption(new Option("--format <format>").choices(["text", "json", "markdown"]).default("text"))
  .action(async (flags: DriftFlags) => (await import("./drift")).drift(flagsOf(flags)));

program
  .command("doctor")
  .description("check what a laptop or an EKS cluster needs before the first up, and say how to close each gap")
  .option("--local", "check this machine, even if the stack has a cluster")
  .option("--python <python>", "as in local.python")
  .option("--dir <folder>", "as in local.dir")
  .option("--eks <name>", "check this EKS cluster")
  .option("--region <region>", "as in eks.region")
  .option("--node-class <name>", "as in eks.nodeClassFrom")
  .option("--identity <kind>", "as in eks.identity")
  .option("--image-mirror <registry>", "as in eks.imageMirror")
  .option("--node-group <name>", "as in managementNodes.nodeGroup")
  .option("--team <group...>", "as in teams")
  .action(async (flags: DoctorFlags) => (await import("./doctor")).doctor(flagsOf(flags)));

addCheckCommands(program);

// A reader such as `head` may leave early.
process.stdout.on("error", () => process.exit());

program.parseAsync().catch((cause: unknown) => {
  const { code, field, problem, fix, message } = asSailError(cause);
  console.error(common().json ? JSON.stringify({ error: { code, field, problem, fix } }) : `error: ${message}`);
  process.exitCode = 1;
});
