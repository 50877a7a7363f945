import { execFileSync } from "node:child_process";
import path from "node:path";
import { transformSync } from "esbuild";
import { expect } from "expect";
import { CHECKOUT } from "../../support/pulumi";
import { extraCertificates } from "../../support/setup";

let folder;

/** Where the AWS, EKS and Kubernetes SDKs are. The first call installs them. */
export function sdks() {
  const script = path.join(CHECKOUT, "scripts", "tools", "eks-sdks.sh");
  const env = { ...process.env, ...extraCertificates };
  return (folder ??= execFileSync(script, { env, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] }).trim());
}

export function component(args: string) {
  return `import * as pulumi from "@pulumi/pulumi";
    import { EksCluster } from "pulumi-sail/eks";
    new EksCluster("data", { teams: ["data-eng"], ${args} });`;
}

/** What a program registered. */
class Stack {
  constructor(
    public resources,
    public error,
  ) {}

  all(type: string) {
    return this.resources.filter((resource) => resource.type.endsWith(`:${type}`));
  }

  one(type: string, name?: string) {
    const found = this.all(type).filter((resource) => name === undefined || resource.name === name);
    expect([type, name, found.length]).toEqual([type, name, 1]);
    return found[0];
  }

  /** What Pulumi makes before a resource, and so deletes after it. */
  before(resource, found = new Set()) {
    for (const other of this.resources.filter(({ urn }) => resource.needs.includes(urn))) {
      if (!found.has(other)) this.before(other, found.add(other));
    }
    return found;
  }
}

/** Runs TypeScript programs, by name, on the built package. They share a process, since the SDKs are slow to load. */
export function runMocked(programs) {
  const input = JSON.stringify(
    Object.values(programs).map((program) => ({
      ...program,
      source: transformSync(program.source, { loader: "ts", format: "cjs" }).code,
    })),
  );
  const env = { ...process.env, NODE_PATH: [sdks(), path.join(CHECKOUT, "node_modules")].join(path.delimiter) };
  const options = { input, env, encoding: "utf8", maxBuffer: 64 * 1024 * 1024, timeout: 300_000 };
  const results = JSON.parse(execFileSync("node", [path.join(__dirname, "mocked.cjs")], options));
  return Object.fromEntries(
    Object.keys(programs).map((name, index) => [name, new Stack(results[index].resources, results[index].error)]),
  );
}
