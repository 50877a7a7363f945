import * as pulumi from "@pulumi/pulumi";
import type { EksClusterArgs } from "./args";
import type { Settings } from "./settings";

/** What every part of the component needs. */
export interface Scope {
  /** The component's Pulumi name, with which each of its resources' names starts. */
  readonly name: string;
  readonly parent: pulumi.Resource;
  readonly settings: Settings;
  readonly tags: EksClusterArgs["tags"];
  readonly partition: pulumi.Output<string>;
  readonly region: pulumi.Output<string>;
  readonly account: pulumi.Output<string>;
}

/** The tags of something that the EC2 console lists by its `Name` tag. */
export function named({ settings, tags }: Scope, part: string, more = {}): pulumi.Output<Record<string, string>> {
  return pulumi
    .output(tags)
    .apply((given): Record<string, string> => ({ ...given, Name: `${settings.clusterName}-${part}`, ...more }));
}

/** A prefix for a name that AWS limits. The provider adds 26 characters to it. */
export function namePrefix(text: string, suffix: string, limit: number): string {
  const room = limit - 26 - suffix.length - 2;
  return `${text.slice(0, room).replace(/-+$/, "")}-${suffix}-`;
}
