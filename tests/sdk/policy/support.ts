import { unknownCheckingProxy, UnknownValueError } from "@pulumi/policy/proxy";
import { checkInputs } from "../../../provider/schema/check";
import { UNKNOWN } from "../../../provider/model/json";
import { descriptions } from "../../../provider/resources";
import { policies } from "../../../sdk/nodejs/policy";

export const DYNAMIC = "pulumi-nodejs:dynamic/sail";
export const PLUGIN = "sail:index";

/** Runs one policy as a first preview does: on checked inputs, behind Pulumi's own guard of unknown values. */
export function review(name, kind, given, settings = {}, prefix = DYNAMIC) {
  const policy = policies.find((candidate) => candidate.name === `sail-${name}`);
  const defaults = Object.entries(policy.configSchema.properties).map(([key, schema]) => [key, schema.default]);
  const needed = {
    cluster: given.eks ? {} : { local: {} },
    job: { ...(given.profile ? {} : { profileId: UNKNOWN }), ...(given.sql || given.wheel ? {} : { script: "a.py" }) },
    notebook: given.profile ? {} : { profileId: UNKNOWN },
  }[kind];
  const declared = { name: "it", ...(kind === "cluster" ? {} : { clusterId: UNKNOWN }), ...needed, ...given };
  const context = { baseDir: "/project", homeDir: "/home", region: "us-east-1" };
  const { inputs, problems } = checkInputs(descriptions[kind], declared, context);
  const args = {
    type: `${prefix}:${descriptions[kind].name}`,
    urn: `urn:${kind}:${declared.name}`,
    name: declared.name,
    props: unknownCheckingProxy(inputs),
    getConfig: () => ({ ...Object.fromEntries(defaults), ...settings }),
  };
  const messages = [];
  let unknown;
  try {
    policy.validateResource(args, (message) => messages.push(message));
  } catch (error) {
    if (!(error instanceof UnknownValueError)) throw error;
    unknown = error.props.join(".");
  }
  return { messages, fields: messages.map((message) => message.split(": ")[0]), unknown, problems };
}

/** Runs a command of the real CLI, and gives each violation that it printed as `LEVEL POLICY RESOURCE`. */
export async function reviewed(project, ...args) {
  const result = await project.attempt(...args, "--color=never");
  const found = result.output.matchAll(/\[(mandatory|advisory)\]\s+(sail-[\w-]+)\s+\(\S+ ([^)]+)\)/g);
  return { ...result, violations: [...found].map((match) => match.slice(1).join(" ")).sort() };
}
