import * as pulumi from "@pulumi/pulumi";
import { YAML_FILE_INVALID, loadYamlFile } from "../../provider/control-plane/diagnostics/yaml-file";
import type { Section } from "../../provider/yaml/format";
import type { YamlFile } from "../../provider/yaml/read";
import { Reference, withIds } from "../../provider/yaml/values";
import { quote, refuse, SailError } from "../../provider/model/errors";
import { childPath, member, omit } from "../../provider/model/json";
import { type FileProblem, placed } from "../../provider/model/text-files";
import type { CatalogueArgs } from "./catalogue";

type Inputs = Record<string, unknown>;

export interface CataloguePlan {
  readonly cluster?: Inputs;
  /** A section's entries as the resource classes take them, given the resources of the sections before it. */
  inputs(section: Section, declared: object): [string, Inputs][];
}

function configured(key: string): pulumi.Output<string> | undefined {
  const split = key.lastIndexOf(":");
  return new pulumi.Config(split < 0 ? undefined : key.slice(0, split)).getSecret(key.slice(split + 1));
}

/** What the file needs from the program and the stack, and does not get. */
function* unmetNeeds(
  { cluster, external, entries }: YamlFile,
  args: CatalogueArgs,
): Iterable<Omit<FileProblem, "file">> {
  if ((cluster === undefined) === (args.clusterId === undefined)) {
    yield {
      ...cluster?.at,
      problem: cluster
        ? "The file has a cluster, and fromYaml was given a clusterId too."
        : "The file has no cluster, and fromYaml was given no clusterId.",
      fix: "Give exactly one: a cluster section, or sail.fromYaml(path, { clusterId: cluster.id }).",
    };
  }
  for (const { section, key, at } of external) {
    if (member(member(args.external, section), key) !== undefined) continue;
    const fix = `Pass it to fromYaml: { external: { ${section}: { ${quote(key)}: RESOURCE } } }.`;
    yield { ...at, field: `external.${section}`, problem: `The program does not give ${quote(key)}.`, fix };
  }
  for (const { key, at, inputs } of entries.secrets) {
    if (configured(inputs.config as string)) continue;
    const fix = `Run \`pulumi config set --secret ${inputs.config as string}\`.`;
    yield { ...at, field: childPath("secrets", key), problem: "The stack's configuration has no value for it.", fix };
  }
}

export function planCatalogue(file: string, args: CatalogueArgs): CataloguePlan {
  if (typeof file !== "string") {
    throw new SailError(YAML_FILE_INVALID, {
      problem: "The path is not a string.",
      fix: 'Write sail.fromYaml("catalogue.yaml").',
    });
  }
  const catalogue = loadYamlFile(file);
  refuse(YAML_FILE_INVALID, catalogue.problems.map(placed));
  refuse(
    YAML_FILE_INVALID,
    [...unmetNeeds(catalogue, args)].map((need) => placed({ file, ...need })),
  );

  return {
    cluster: catalogue.cluster?.inputs,
    inputs(section, declared) {
      const idOf = ({ kind, key }: Reference): unknown => {
        const found = member(member(declared, `${kind}s`), key) ?? member(member(args.external, `${kind}s`), key);
        return pulumi.CustomResource.isInstance(found) ? found.id : found;
      };
      return catalogue.entries[section].map(({ key, inputs }) => {
        if (section === "secrets")
          return [key, { ...omit(inputs, ["config"]), value: configured(inputs.config as string) }];
        const named =
          inputs.profile instanceof Reference ? { ...omit(inputs, ["profile"]), profileId: inputs.profile } : inputs;
        return [key, withIds(named, idOf) as Inputs];
      });
    },
  };
}
