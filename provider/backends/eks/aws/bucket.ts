import { type BucketLocationConstraint, S3 } from "@aws-sdk/client-s3";
import { quote, SailError } from "../../../model/errors";
import { type EksLocation, formatId, type Id } from "../../../model/ids";
import type { ObjectRef, Observed, WantedObject } from "../../../model/objects";
import { OWNER_TAG } from "../../../model/aws/tags";
import type { ObjectHandler } from "../handler";
import type { BucketState } from "../objects/cluster";
import { AwsError, type AwsSession, unless, whilePropagating } from "./session";
import { tagList, tagMap } from "./tags";

const BLOCK_ALL = {
  BlockPublicAcls: true,
  IgnorePublicAcls: true,
  BlockPublicPolicy: true,
  RestrictPublicBuckets: true,
};

/** The workspace bucket. It has no `remove`, since data is never deleted. S3 encrypts every new bucket. */
export class BucketHandler implements ObjectHandler {
  private readonly s3: S3;

  constructor(
    private readonly aws: AwsSession,
    private readonly location: EksLocation,
  ) {
    this.s3 = aws.client(S3, { followRegionRedirects: true });
  }

  async observe({ name, state }: ObjectRef & Partial<WantedObject>): Promise<Observed | undefined> {
    const { aws, s3 } = this;
    if (!(await this.exists(name))) return undefined;
    if (!(state as BucketState | undefined)?.tags) return { state: {} };
    const [tagging, block] = await Promise.all([
      unless(
        "NoSuchTagSet",
        aws.call("s3:GetBucketTagging", () => s3.getBucketTagging({ Bucket: name })),
      ),
      unless(
        "NoSuchPublicAccessBlockConfiguration",
        aws.call("s3:GetBucketPublicAccessBlock", () => s3.getPublicAccessBlock({ Bucket: name })),
      ),
    ]);
    const blocked: Record<string, boolean | undefined> = { ...block?.PublicAccessBlockConfiguration };
    const blocksPublicAccess = Object.keys(BLOCK_ALL).every((key) => blocked[key]);
    return { state: { tags: tagMap(tagging?.TagSet), blocksPublicAccess } satisfies BucketState };
  }

  async apply({ name: Bucket, state }: WantedObject, observed: Observed | undefined, id: Id): Promise<void> {
    const { aws, s3 } = this;
    const { region } = this.location;
    if (!observed) {
      // S3 refuses its default region as a constraint.
      const CreateBucketConfiguration =
        region === "us-east-1" ? undefined : { LocationConstraint: region as BucketLocationConstraint };
      await unless(
        "BucketAlreadyOwnedByYou",
        aws.call("s3:CreateBucket", () => s3.createBucket({ Bucket, CreateBucketConfiguration })),
      );
    }
    const TagSet = tagList((state as BucketState).tags ?? { [OWNER_TAG]: formatId(id) });
    await whilePropagating(["NoSuchBucket"], async () => {
      await aws.call("s3:PutBucketPublicAccessBlock", () =>
        s3.putPublicAccessBlock({ Bucket, PublicAccessBlockConfiguration: BLOCK_ALL }),
      );
      await aws.call("s3:PutBucketTagging", () => s3.putBucketTagging({ Bucket, Tagging: { TagSet } }));
    });
  }

  /** Names are global, so a bucket of another account is refused: workloads would write their data to a stranger. */
  async exists(Bucket: string): Promise<boolean> {
    const { account } = this.location;
    try {
      const call = this.aws.call("s3:ListBucket", () => this.s3.headBucket({ Bucket, ExpectedBucketOwner: account }));
      return (await unless("NotFound", call)) !== undefined;
    } catch (error) {
      if (!(error instanceof AwsError && error.status === 403)) throw error;
      throw new SailError("aws.denied", {
        field: "workspaceBucket",
        problem: `The bucket ${quote(Bucket)} is not in the account ${account}, or you lack s3:ListBucket on it.`,
        fix: "Choose another name, or grant that right.",
      });
    }
  }
}
