import { arnParts, partitionOf } from "../model/aws/arns";
import { type Problem, quote } from "../model/errors";
import { grantsOf } from "../model/aws/grants";
import { jobProblems } from "./job/overrides";
import { destinationOf, libraryProblems } from "../model/libraries/problems";
import { bucketStatements, keyStatements, ownerPolicy } from "../model/aws/policies";
import { nameOf, type AnyResource, type Resource } from "../model/records";
import { sparkRemote } from "../model/tokens";
import type { Kind, Outputs, Readiness } from "../model/types.generated";
import { isS3Uri, parseS3Uri } from "../model/uris";

/** What outputs are made from, beside the records. */
export interface Status {
  readonly readiness: Readiness;
  readonly token: string;
}

/** What the control plane needs to know about a kind, beyond its description. */
interface Behaviour<K extends Kind> {
  /** The inputs that the objects of other records are made from. */
  readonly inherited: readonly string[];
  /** Problems that show only beside the other records. */
  problems(resource: Resource<K>, isNew: boolean): Iterable<Problem>;
  outputs(resource: Resource<K>, status: Status): Omit<Outputs[K], "drift">;
}

const behaviours: { [K in Kind]: Behaviour<K> } = {
  cluster: {
    inherited: ["eks", "workspaceBucket", "consolidationDelay", "defaultTags"],
    problems: () => [],
    outputs({ record }, { readiness }) {
      const { endpoint, workspaceUri, namespace, glueDatabase } = record.resolved;
      return { readiness, endpoint: `${endpoint.host}:${endpoint.port}`, workspaceUri, namespace, glueDatabase };
    },
  },

  target: {
    inherited: ["uri", "access", "kmsKeyArn"],
    *problems({ record: { spec }, cluster }) {
      const { workspaceUri } = cluster.resolved;
      if (isS3Uri(spec.uri) && `s3://${parseS3Uri(spec.uri).bucket}` === workspaceUri) {
        yield {
          field: "uri",
          problem: `${quote(spec.uri)} is in the workspace bucket, all of which every profile can read and write.`,
          fix: "Give the cluster a workspaceBucket that holds no target.",
        };
      }
    },
    outputs({ id: { location, cluster }, record: { spec } }) {
      if (location.type === "local") return {};
      const isForeign = (account?: string): boolean => account !== undefined && account !== location.account;
      const onBucket = bucketStatements(spec, partitionOf(location.region));
      const onKey = keyStatements(spec).map((statement) => ({ ...statement, Resource: ["*"] }));
      const keyAccount = spec.kmsKeyArn && arnParts(spec.kmsKeyArn).account;
      return {
        bucketPolicy: isForeign(spec.accountId) ? ownerPolicy(onBucket, location, cluster) : undefined,
        keyPolicy: isForeign(keyAccount) ? ownerPolicy(onKey, location, cluster) : undefined,
      };
    },
  },

  profile: {
    inherited: [],
    *problems(resource, isNew) {
      if (isNew && resource.cluster.spec.teams.length === 0) {
        yield {
          field: "clusterId",
          problem: `The cluster ${quote(nameOf(resource.cluster))} has no teams, so nobody could use a profile on it.`,
          fix: 'Give the Cluster at least one, as in teams: ["data-eng"].',
        };
      }
      const { spec } = resource.record;
      yield* libraryProblems(spec.libraries, destinationOf(resource.cluster.spec, spec));
      for (const { target, asked, access } of grantsOf(resource)) {
        if (access.length === asked.length) continue;
        yield {
          field: "dataTargets",
          problem: `The target ${quote(nameOf(target))} offers ${quote(target.spec.access)}, not ${quote(asked)}.`,
          fix: "An entry can only narrow a target. Ask for less, or widen the target's access.",
        };
      }
    },
    outputs({ record, cluster }, { readiness, token }) {
      const { endpoint } = cluster.resolved;
      return {
        sparkRemote: sparkRemote(endpoint, token),
        connection: { ...endpoint, token },
        readiness,
        roleArn: record.resolved.roleArn,
        imageDigest: record.resolved.image?.digest,
      };
    },
  },

  secret: { inherited: [], problems: () => [], outputs: ({ record }) => ({ version: record.version }) },
  job: { inherited: [], problems: jobProblems, outputs: ({ record }) => ({ version: record.version }) },
  notebook: { inherited: [], problems: () => [], outputs: () => ({}) },
};

export function behaviourOf<K extends Kind>(resource: Resource<K> | AnyResource): Behaviour<K> {
  return behaviours[resource.kind as K];
}
