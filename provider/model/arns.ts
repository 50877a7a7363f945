import { matching } from "./fields";

export function partitionOf(region: string): string {
  if (region.startsWith("cn-")) return "aws-cn";
  return region.startsWith("us-gov-") ? "aws-us-gov" : "aws";
}

export function domainOf(region: string): string {
  return region.startsWith("cn-") ? "amazonaws.com.cn" : "amazonaws.com";
}

export function arnParts(arn: string): { region: string; account: string } {
  const [, , , region = "", account = ""] = arn.split(":");
  return { region, account };
}

export const parseRegion = matching(/^[a-z]{2,4}(-[a-z]{1,12}){1,2}-\d{1,2}$/, "an AWS region", "us-east-1");

export const parseAccountId = matching(/^\d{12}$/, "an AWS account's id", "123456789012");

// IAM matches a key by its own ARN only, so a grant on an alias would allow nothing.
export const parseKeyArn = matching(
  /^arn:aws[a-z-]{0,12}:kms:[a-z0-9-]{1,32}:\d{12}:key\/[A-Za-z0-9-]{1,64}$/,
  "the ARN of a KMS key (an alias will not do)",
  "arn:aws:kms:us-east-1:123456789012:key/1234abcd-12ab-34cd-56ef-1234567890ab",
);

export const parsePolicyArn = matching(
  /^arn:aws[a-z-]{0,12}:iam::(\d{12}|aws):policy\/[\w+=,.@/-]{1,640}$/,
  "the ARN of an IAM policy",
  "arn:aws:iam::123456789012:policy/my-policy",
);
