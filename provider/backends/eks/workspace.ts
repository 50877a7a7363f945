import { paginateListObjectsV2, S3 } from "@aws-sdk/client-s3";
import { mapBounded } from "../../io/waiting";
import type { EksLocation } from "../../model/ids";
import type { Settings } from "../../model/settings";
import { parseS3Uri } from "../../model/uris";
import type { Workspace } from "../backend";
import { AwsSession, unless } from "./aws/session";
import { allPages } from "./aws/paging";

const UPLOAD_TIMEOUT_MS = 15 * 60_000;

export async function bucketWorkspace(uri: string, location: EksLocation, settings: Settings): Promise<Workspace> {
  const aws = await AwsSession.open(settings, location.region);
  const s3 = aws.client(S3, { followRegionRedirects: true });
  const bucket = { Bucket: parseS3Uri(uri).bucket, ExpectedBucketOwner: location.account };

  async function keysUnder(folder: string): Promise<string[]> {
    const listing = aws.call("s3:ListBucket", () =>
      allPages(paginateListObjectsV2({ client: s3 }, { ...bucket, Prefix: `${folder}/` }), (page) =>
        page.Contents?.map(({ Key = "" }) => Key),
      ),
    );
    return (await unless("NoSuchBucket", listing)) ?? [];
  }

  return {
    // S3 itself checks and keeps the checksum, and drops it when the object is overwritten.
    async digestOf(Key) {
      const head = await unless(
        "NotFound",
        aws.call("s3:GetObject", () => s3.headObject({ ...bucket, Key, ChecksumMode: "ENABLED" })),
      );
      return head && Buffer.from(head.ChecksumSHA256 ?? "", "base64").toString("hex");
    },
    async put(Key, Body, sha256) {
      const input = {
        ...bucket,
        Key,
        Body,
        ChecksumAlgorithm: "SHA256",
        ChecksumSHA256: Buffer.from(sha256, "hex").toString("base64"),
      } as const;
      if (Body.length > 8 * 1024 * 1024)
        settings.progress(`Uploading ${Key.split("/").at(-1)} (${Math.round(Body.length / 2 ** 20)} MiB)`);
      await aws.call("s3:PutObject", () => s3.putObject(input, { requestTimeout: UPLOAD_TIMEOUT_MS }));
    },
    hasFolder: async (name) => (await keysUnder(name)).length > 0,
    async removeFolder(name) {
      await mapBounded(await keysUnder(name), 8, (Key) =>
        aws.call("s3:DeleteObject", () => s3.deleteObject({ ...bucket, Key })),
      );
    },
  };
}
