import { matching } from "../errors";

const COMMERCIAL = { partition: "aws", domain: "amazonaws.com" };

/** The other partitions, by how the names of their regions start. */
const PARTITIONS = [
  { start: "cn-", partition: "aws-cn", domain: "amazonaws.com.cn" },
  { start: "eusc-", partition: "aws-eusc", domain: "amazonaws.eu" },
  { start: "us-gov-", partition: "aws-us-gov", domain: "amazonaws.com" },
  { start: "us-iso-", partition: "aws-iso", domain: "c2s.ic.gov" },
  { start: "us-isob-", partition: "aws-iso-b", domain: "sc2s.sgov.gov" },
  { start: "eu-isoe-", partition: "aws-iso-e", domain: "cloud.adc-e.uk" },
  { start: "us-isof-", partition: "aws-iso-f", domain: "csp.hci.ic.gov" },
];

function partitionEntry(region: string): typeof COMMERCIAL {
  return PARTITIONS.find(({ start }) => region.startsWith(start)) ?? COMMERCIAL;
}

export function partitionOf(region: string): string {
  return partitionEntry(region).partition;
}

export function domainOf(region: string): string {
  return partitionEntry(region).domain;
}

/** The region of a private ECR registry. Any other host gets nothing, since it would be sent the caller's login. */
export function ecrRegionOf(host: string): string | undefined {
  const [, region, domain = ""] = /^\d{12}\.dkr[.-]ecr(?:-fips)?\.([a-z0-9-]+)\.(.+)$/.exec(host) ?? [];
  return region && [domainOf(region), "on.aws", "on.amazonwebservices.com.cn"].includes(domain) ? region : undefined;
}

/** How the ARN of every IAM object in an account starts. */
export function iamPrefix({ region, account }: { readonly region: string; readonly account: string }): string {
  return `arn:${partitionOf(region)}:iam::${account}`;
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
