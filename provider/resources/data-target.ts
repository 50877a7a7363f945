import { parseAccountId, parseKeyArn } from "../model/aws/arns";
import { describeResource } from "../schema/description";
import type { Problem } from "../model/errors";
import { field, type ListField } from "../schema/fields";
import { parseId } from "../model/ids";
import type { DataTargetSpec } from "../model/types.generated";
import { isS3Uri, normalizeTargetUri, parseS3Uri } from "../model/uris";

export function accessField(doc: string): ListField {
  const items = field.string({ doc: "A kind of access.", choices: ["read", "write"] });
  return field.list({ doc, items, isSet: true, min: 1, max: 10 });
}

function* folderOnlyOnLocalCluster(target: DataTargetSpec): Iterable<Problem> {
  if (!isS3Uri(target.uri) && parseId(target.clusterId, "cluster").location.type !== "local") {
    yield {
      field: "uri",
      problem: "Pods on EKS cannot reach a folder on this machine.",
      fix: 'Give an S3 location, such as "s3://acme-lake/events".',
    };
  }
}

/** S3 keeps these endings for directory buckets, table buckets and the aliases of access points. */
const NOT_A_PLAIN_BUCKET = /(--x-s3|--xa-s3|--table-s3|--ol-s3|-s3alias|\.mrap)$/;

function* grantableOnEks({ uri, clusterId }: DataTargetSpec): Iterable<Problem> {
  if (!isS3Uri(uri) || !NOT_A_PLAIN_BUCKET.test(parseS3Uri(uri).bucket)) return;
  if (parseId(clusterId, "cluster").location.type === "local") return;
  yield {
    field: "uri",
    problem: "This is a directory bucket, a table bucket or an access point, which a bucket's grants do not open.",
    fix: "Name a general purpose bucket, or give the profile a policy for it in extraPolicyArns.",
  };
}

function* awsSettingsOnlyForS3(target: DataTargetSpec): Iterable<Problem> {
  for (const key of ["kmsKeyArn", "accountId"]) {
    if (key in target && !isS3Uri(target.uri)) {
      yield { field: key, problem: "A local folder has no AWS key or account.", fix: `Remove ${key}.` };
    }
  }
}

export const dataTarget = describeResource({
  name: "DataTarget",
  kind: "target",
  subject: "data_target",
  doc: "A place with data that profiles can be granted. Its data is never created, changed or deleted.",
  example: 'const lake = new sail.DataTarget("lake", { clusterId: cluster.id, uri: "s3://acme-lake/events" });',
  rules: [folderOnlyOnLocalCluster, grantableOnEks, awsSettingsOnlyForS3],
  inputs: {
    uri: field.string({
      doc:
        "An S3 bucket or prefix, in which `*` and `?` are ordinary characters. On a local cluster it may be a folder, " +
        "such as `./data`. The output is normalized: `s3://bucket/prefix` or `file:///path`.",
      required: true,
      parse: normalizeTargetUri,
    }),
    access: {
      ...accessField(
        "What a granted profile may do there. `read` lists and gets. `write` puts, deletes and aborts uploads. " +
          "Spark's writers also list, so they need both.",
      ),
      default: ["read"],
    },
    kmsKeyArn: field.string({ doc: "The KMS key that encrypts the objects.", parse: parseKeyArn }),
    accountId: field.string({
      doc: "The AWS account that owns the bucket, if it is not the cluster's.",
      parse: parseAccountId,
    }),
  },
  outputs: {
    bucketPolicy: field.string({ doc: "If another account owns the bucket, the policy (JSON) that it must add." }),
    keyPolicy: field.string({ doc: "If another account owns the key, the policy (JSON) that it must add." }),
  },
});
