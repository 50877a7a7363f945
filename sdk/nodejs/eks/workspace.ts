import * as aws from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";
import { policyDocument, tlsOnly } from "./iam";
import { namePrefix, type Scope } from "./scope";

/** A private, encrypted bucket. It holds tables and notebooks, so it outlives the stack, and so do its `guards`. */
export function createWorkspace(scope: Scope): { name: pulumi.Output<string>; guards: pulumi.Resource[] } {
  const { parent, settings, tags } = scope;
  const name = `${scope.name}-workspace`;
  const kept = { parent, retainOnDelete: true };
  const prefix = namePrefix(`sail-${settings.clusterName.toLowerCase().replaceAll("_", "-")}`, "workspace", 63);
  const { bucket, arn } = new aws.s3.Bucket(
    name,
    { bucketPrefix: prefix, tags },
    // A new name for the cluster must not leave the data behind in an old bucket.
    { ...kept, ignoreChanges: ["bucketPrefix"] },
  );
  const isPrivate = new aws.s3.BucketPublicAccessBlock(
    name,
    { bucket, blockPublicAcls: true, blockPublicPolicy: true, ignorePublicAcls: true, restrictPublicBuckets: true },
    kept,
  );
  const guards = [
    // S3's own keys, since profiles' roles get no KMS rights for the workspace.
    new aws.s3.BucketServerSideEncryptionConfiguration(
      name,
      { bucket, rules: [{ applyServerSideEncryptionByDefault: { sseAlgorithm: "AES256" } }] },
      kept,
    ),
    new aws.s3.BucketPolicy(
      name,
      { bucket, policy: policyDocument([tlsOnly("s3", [arn, pulumi.interpolate`${arn}/*`])]) },
      // S3 can refuse two changes to one bucket at once.
      { ...kept, dependsOn: [isPrivate] },
    ),
    // A worker that is lost leaves the parts of its upload, which are billed but never listed.
    new aws.s3.BucketLifecycleConfiguration(
      name,
      {
        bucket,
        rules: [
          {
            id: "abort-uploads",
            status: "Enabled",
            filter: {},
            abortIncompleteMultipartUpload: { daysAfterInitiation: 7 },
          },
        ],
      },
      kept,
    ),
  ];
  return { name: bucket, guards };
}
