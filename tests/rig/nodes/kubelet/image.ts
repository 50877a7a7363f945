import { execFile } from "node:child_process";
import { existsSync, mkdirSync, realpathSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { promisify } from "node:util";
import { type Contents, inspectImage } from "../../registry";
import { spawnTethered } from "../../support/process";
import { type PodContext, Waiting } from "./context";
import type { Env } from "./environment";
import type { Mount } from "./sandbox";

const run = promisify(execFile);

/** What an install needs from the caller's environment: indexes, proxies and certificates. */
const INSTALL_SETTING = /^(PIP_|UV_|SSL_CERT_|(REQUESTS|CURL)_CA_BUNDLE$|NODE_EXTRA_CA_CERTS$|(HTTPS?|NO)_PROXY$)/i;

const DESCRIBE_PYTHON = `
import json, os, pip, sys
print(json.dumps([sys.base_prefix, os.path.dirname(pip.__file__), "python%d.%d" % sys.version_info[:2]]))
`;

let hostPython: Promise<string[]> | undefined;

export async function pull({ host, architecture }: PodContext, image: string) {
  const [, registry, repository, tag = "latest", digest] =
    /^([^/]+)\/([^:@]+)(?::([^@]+))?(?:@(.+))?$/.exec(image) ?? [];
  try {
    if (registry !== host.addresses.registry) throw new Error("the rig reaches no registry but its own");
    const found = await inspectImage(repository, digest ?? tag, architecture, registry);
    return { ...found, id: `${registry}/${repository}@${found.digest}` };
  } catch (error) {
    throw new Waiting("ErrImagePull", `failed to pull and unpack image "${image}": ${(error as Error).message}`);
  }
}

/** Pods share one cache of downloads and bytecode, and link to its files, whatever their own settings say. */
export function cacheEnvironment(): Env {
  const cache = cacheFolder();
  return {
    PIP_CACHE_DIR: join(cache, "pip"),
    UV_CACHE_DIR: join(cache, "uv"),
    UV_NO_CACHE: "false",
    UV_LINK_MODE: "symlink",
    PYTHONPYCACHEPREFIX: join(cache, "bytecode"),
  };
}

function cacheFolder(): string {
  const folder = join(process.env.PULUMI_SAIL_TOOLS!, "pod-cache");
  mkdirSync(folder, { recursive: true });
  return folder;
}

/** Fills `layer` as the official image fills /usr/local, with links to this machine's Python or Node. */
export async function unpack({ runtime, pypi = [] }: Contents, layer: string, readOnly: boolean) {
  const settings = Object.fromEntries(
    Object.entries(process.env).filter(([name]) => INSTALL_SETTING.test(name)),
  ) as Env;
  const tools = runtime === "node" ? linkNode(layer) : await linkPython(layer, pypi);
  const named = Object.values(settings).filter((value) => isAbsolute(value) && existsSync(value));
  // The layer would hide a tool that is itself installed there.
  const prefix = tools.some((path) => path.startsWith("/usr/local")) ? "/opt/image" : "/usr/local";
  const mounts: Mount[] = [
    ...[...tools, ...named].map((path) => ({ source: path, target: path, readOnly: true })),
    { source: cacheFolder(), target: cacheFolder() },
    { source: layer, target: prefix, readOnly },
  ];
  return { mounts, env: { ...settings, PATH: `${prefix}/bin:/usr/sbin:/usr/bin:/sbin:/bin`, LANG: "C.UTF-8" } };
}

function linkNode(layer: string): string[] {
  const node = realpathSync(process.execPath);
  mkdirSync(join(layer, "bin"), { recursive: true });
  symlinkSync(node, join(layer, "bin", "node"));
  return [dirname(dirname(node))];
}

async function linkPython(layer: string, requirements: string[]): Promise<string[]> {
  hostPython ??= run("python", ["-c", DESCRIBE_PYTHON], { timeout: 60_000 }).then(({ stdout }) => JSON.parse(stdout));
  const [prefix, pip, name] = await hostPython;
  await uv(layer, ["venv", "--no-project", "--relocatable", "--python", join(prefix, "bin", name), layer]);
  if (requirements.length > 0) await uv(layer, ["pip", "install", "--python", layer, ...requirements]);
  symlinkSync(pip, join(layer, "lib", name, "site-packages", "pip"));
  for (const script of ["pip", "pip3"]) {
    writeFileSync(join(layer, "bin", script), '#!/bin/sh\nexec "$(dirname "$0")/python" -m pip "$@"\n', {
      mode: 0o755,
    });
  }
  return [prefix, pip];
}

async function uv(layer: string, args: string[]): Promise<void> {
  const log = `${layer}.log`;
  const env = { ...process.env, ...cacheEnvironment() };
  if ((await spawnTethered(["uv", ...args], log, { env, cwd: dirname(layer) }).exited) === 0) return;
  throw new Waiting("ErrImagePull", `the rig could not build the image's Python: see ${log}`);
}
