import { spawn } from "node:child_process";
import { createRequire } from "node:module";
import { join } from "node:path";
import process from "node:process";

const children = new Set();

export function signalAll(signal) {
  for (const child of children) child.kill(signal);
}

export function startProgram(request, engineAddress) {
  const info = request.getInfo();
  const flags = {
    monitor: request.getMonitorAddress(),
    engine: engineAddress,
    organization: request.getOrganization(),
    project: request.getProject(),
    "root-directory": info.getRootDirectory(),
    stack: request.getStack(),
    pwd: request.getPwd(),
    parallel: request.getParallel(),
  };
  const args = Object.entries(flags).flatMap(([name, value]) => (value ? [`--${name}`, String(value)] : []));
  if (request.getDryrun()) args.push("--dry-run");
  return startRunner("run", info, [...args, info.getEntryPoint() || ".", ...request.getArgsList()], {
    stdio: ["ignore", "inherit", "inherit"],
    env: {
      PULUMI_CONFIG: JSON.stringify(Object.fromEntries(request.getConfigMap().entries())),
      PULUMI_CONFIG_SECRET_KEYS: JSON.stringify(request.getConfigsecretkeysList()),
    },
  });
}

export function startPlugin(request) {
  const info = request.getInfo();
  const folder = info.getProgramDirectory();
  const env = Object.fromEntries(request.getEnvList().map((entry) => entry.split(/=(.*)/s, 2)));
  const options = { stdio: ["ignore", "pipe", "pipe"], cwd: request.getPwd(), env };
  // A policy pack reads its version from the package.json of the current folder.
  return request.getKind() === "analyzer"
    ? startRunner("run-policy-pack", info, [...request.getArgsList(), folder], { ...options, cwd: folder })
    : startRunner("run-plugin", info, [folder, ...request.getArgsList()], options);
}

function startRunner(name, info, args, { env, ...options }) {
  const { typescript = true, tsconfig, nodeargs = "" } = info.getOptions()?.toJavaScript() ?? {};
  const child = spawn(process.execPath, [...words(nodeargs), findRunner(name, info.getProgramDirectory()), ...args], {
    ...options,
    env: {
      ...process.env,
      ...env,
      ...(typescript && { PULUMI_NODEJS_TYPESCRIPT: "true" }),
      ...(tsconfig && { PULUMI_NODEJS_TSCONFIG_PATH: tsconfig }),
    },
  });
  children.add(child);
  child.on("close", () => children.delete(child));
  return child;
}

function findRunner(name, folder) {
  try {
    return createRequire(join(folder, "index.js")).resolve(`@pulumi/pulumi/cmd/${name}`);
  } catch (cause) {
    throw new Error(`@pulumi/pulumi is not installed for ${folder}. Run npm install there.`, { cause });
  }
}

/** Splits at spaces outside quotes, as a shell would. */
function words(text) {
  const found = text.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [];
  return found.map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"));
}
