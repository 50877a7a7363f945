import fs from "node:fs";
import path from "node:path";
import { run } from "./pulumi";
import { scratchFolder } from "./setup";

export const TOKEN = "etl-0123456789.c2VjcmV0LXRva2Vu";

/** A new folder with these files. A name that ends in a slash is a folder. */
export function folderWith(files: Record<string, string | Buffer>) {
  const dir = scratchFolder();
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(path.join(dir, name.endsWith("/") ? name : path.dirname(name)), { recursive: true });
    if (!name.endsWith("/")) fs.writeFileSync(path.join(dir, name), content);
  }
  return dir;
}

export const sailctlIn = (cwd: string, args: string[], env = {}) =>
  run("sailctl", args, { cwd, env: { ...process.env, ...env } });

/** A profile as version 1 of the job outputs has it. Nothing listens at its address. */
export function savedProfile({ host = "127.0.0.1", useSsl = false, ...more } = {}) {
  const clusterId = host === "127.0.0.1" ? "local:/nowhere:main-0" : "eks:123456789012:us-east-1:data:main-0";
  return {
    id: `${clusterId}/profile/etl-0123456789`,
    clusterId,
    name: "etl",
    sparkRemote: `sc://${host}:9/;${useSsl ? "use_ssl=true;" : ""}x-sail-token=${TOKEN}`,
    connection: { host, port: 9, token: TOKEN, useSsl },
    executionMode: "standalone",
    sailVersion: "0.7.2",
    catalogs: [{ name: "dev_catalog", type: "memory" }],
    targets: {},
    ...more,
  };
}

export const exported = (...profiles) => ({
  kind: "pulumi-sail/job-outputs",
  version: 1,
  profiles: Object.fromEntries(profiles.map((profile) => [profile.name, profile])),
});

export const savedOutputs = (...profiles) => JSON.stringify({ other: 1, jobs: exported(...profiles) }, null, 2);

export const windows = (text: string) => `\uFEFF${text.replaceAll("\n", "\r\n")}`;
