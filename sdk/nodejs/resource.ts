import * as pulumi from "@pulumi/pulumi";
import { mapValues, pick } from "../../provider/model/json";
import type { Kind } from "../../provider/model/types.generated";
import { followCluster, noteCluster } from "./clusters";

/** What the generated classes say of their resource. */
export interface ResourceShape {
  readonly name: string;
  readonly kind: string;
  readonly properties: readonly string[];
  readonly secrets: readonly string[];
  readonly writeOnly: readonly string[];
  /** The inputs that may name local files. */
  readonly withFiles: readonly string[];
  readonly clusterInputs?: Readonly<Record<string, string>>;
}

/**
 * The text that Pulumi stores with each resource, and runs on refresh and destroy. It must never change, or every
 * resource would show a diff, and it holds no path, so that a project can move. `createRequire` resolves as the
 * program does, which also finds the package from inside its own checkout.
 */
function providerLine(kind: string): string {
  return `exports.handler = () => require("module").createRequire(process.cwd() + "/")("pulumi-sail/provider").dynamicProvider("${kind}");`;
}

/** The resource's name, after the types of the components that it is in, since those are part of its identity. */
function ownerName(name: string, parent: pulumi.Resource | undefined): pulumi.Input<string> {
  if (!parent) return name;
  return parent.urn.apply((urn) => {
    const type = urn.split("::")[2];
    return type === "pulumi:pulumi:Stack" ? name : `${type}$${name}`;
  });
}

/** Reads the local files that these inputs name. A path that is bad in itself is left for `check` to report. */
function localFiles(kind: string, inputs: object): pulumi.Input<object> {
  return pulumi.output(inputs).apply(async (given) => {
    const { filesNamedBy } = await import("../../provider/io/local-files");
    return filesNamedBy(kind as Kind, given);
  });
}

/** The base of the resource classes. It is a dynamic resource that loads its provider instead of serializing it. */
export abstract class SailResource extends pulumi.CustomResource {
  protected constructor(shape: ResourceShape, name: string, args: object, opts: pulumi.CustomResourceOptions = {}) {
    const given: Record<string, unknown> = { ...args };
    const properties = {
      ...Object.fromEntries(shape.properties.map((key) => [key, undefined])),
      ...given,
      ...mapValues(pick(given, shape.writeOnly), (value) => pulumi.secret(value)),
      name: given.name ?? name,
      __files: shape.withFiles.length > 0 ? localFiles(shape.kind, pick(given, shape.withFiles)) : undefined,
      __provider: providerLine(shape.kind),
      __owner: { project: pulumi.getProject(), stack: pulumi.getStack(), resource: ownerName(name, opts.parent) },
      __cluster: followCluster(shape.clusterInputs, given.clusterId),
    };
    const additionalSecretOutputs = [...shape.secrets, ...(opts.additionalSecretOutputs ?? [])];
    // Pulumi formats three stack traces for each property, which is half the work of a large program, and shows them
    // only when asked to debug leaked promises. It records the resource's source position whatever the limit is.
    const { stackTraceLimit } = Error;
    try {
      if (!process.env.PULUMI_DEBUG_PROMISE_LEAKS) Error.stackTraceLimit = 0;
      super(`pulumi-nodejs:dynamic/sail:${shape.name}`, name, properties, { ...opts, additionalSecretOutputs });
    } catch (error) {
      Error.stackTraceLimit = stackTraceLimit;
      if (error instanceof Error) Error.captureStackTrace(error);
      throw error;
    }
    Error.stackTraceLimit = stackTraceLimit;
    if (shape.kind === "cluster") noteCluster(this, given);
  }
}
