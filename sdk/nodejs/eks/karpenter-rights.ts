export interface RightsContext {
  readonly partition: string;
  readonly region: string;
  readonly account: string;
  readonly clusterName: string;
  readonly nodeRoleArn: string;
  readonly queueArn: string;
}

const LAUNCH = ["ec2:RunInstances", "ec2:CreateFleet"];
const NODE_POOL = "karpenter.sh/nodepool";
const NODE_CLASS = "karpenter.k8s.aws/ec2nodeclass";

const EC2_READS = [
  "CapacityReservations",
  "Images",
  "InstanceStatus",
  "InstanceTypeOfferings",
  "InstanceTypes",
  "Instances",
  "LaunchTemplates",
  "PlacementGroups",
  "SecurityGroups",
  "SpotPriceHistory",
  "Subnets",
].map((what) => `ec2:Describe${what}`);

/** Condition values by operator, then by key. */
type Condition = Record<string, Record<string, string | string[]>>;

function allow(
  Sid: string,
  Action: string | string[],
  Resource: string | string[],
  ...conditions: Condition[]
): object {
  const Condition: Condition = {};
  for (const [operator, values] of conditions.flatMap((condition) => Object.entries(condition))) {
    Condition[operator] = { ...Condition[operator], ...values };
  }
  return { Sid, Effect: "Allow", Action, Resource, ...(conditions.length > 0 ? { Condition } : {}) };
}

/** What Karpenter's controller calls. It can change and delete only what carries the tags that it sets for this cluster. */
export function karpenterRights(context: RightsContext): object[] {
  const { partition, region, account, clusterName, nodeRoleArn, queueArn } = context;
  const ec2 = (owner: string, ...types: string[]) =>
    types.map((type) => `arn:${partition}:ec2:${region}:${owner}:${type}/*`);
  const ours = (subject: "Request" | "Resource", maker: string): Condition => ({
    StringEquals: {
      [`aws:${subject}Tag/kubernetes.io/cluster/${clusterName}`]: "owned",
      ...(subject === "Request" && { "aws:RequestTag/eks:eks-cluster-name": clusterName }),
      // IAM is global, and another region may have a cluster of this name.
      ...(maker === NODE_CLASS && { [`aws:${subject}Tag/topology.kubernetes.io/region`]: region }),
    },
    StringLike: { [`aws:${subject}Tag/${maker}`]: "*" },
  });
  const [newNode, ownNode] = [ours("Request", NODE_POOL), ours("Resource", NODE_POOL)];
  const [newProfile, ownProfile] = [ours("Request", NODE_CLASS), ours("Resource", NODE_CLASS)];
  const made = ec2(
    "*",
    "fleet",
    "instance",
    "volume",
    "network-interface",
    "launch-template",
    "spot-instances-request",
  );
  const used = [
    ...ec2("", "image", "snapshot"),
    ...ec2("*", "security-group", "subnet", "capacity-reservation", "placement-group"),
  ];
  const profiles = `arn:${partition}:iam::${account}:instance-profile/*`;
  const profileEdits = [
    "iam:AddRoleToInstanceProfile",
    "iam:RemoveRoleFromInstanceProfile",
    "iam:DeleteInstanceProfile",
  ];
  return [
    allow("LaunchFrom", LAUNCH, used),
    allow("LaunchFromOwnTemplates", LAUNCH, ec2("*", "launch-template"), ownNode),
    allow("MakeNodes", [...LAUNCH, "ec2:CreateLaunchTemplate"], made, newNode),
    allow("TagAtLaunch", "ec2:CreateTags", made, newNode, {
      StringEquals: { "ec2:CreateAction": ["RunInstances", "CreateFleet", "CreateLaunchTemplate"] },
    }),
    allow("NameOwnNodes", "ec2:CreateTags", ec2("*", "instance"), ownNode, {
      StringEqualsIfExists: { "aws:RequestTag/eks:eks-cluster-name": clusterName },
      "ForAllValues:StringEquals": { "aws:TagKeys": ["Name", "eks:eks-cluster-name", "karpenter.sh/nodeclaim"] },
    }),
    allow(
      "RemoveOwnNodes",
      ["ec2:TerminateInstances", "ec2:DeleteLaunchTemplate"],
      ec2("*", "instance", "launch-template"),
      ownNode,
    ),
    allow("PassNodeRole", "iam:PassRole", nodeRoleArn, {
      StringEquals: { "iam:PassedToService": "ec2.amazonaws.com" },
    }),
    allow("MakeProfiles", "iam:CreateInstanceProfile", profiles, newProfile),
    allow("TagOwnProfiles", "iam:TagInstanceProfile", profiles, newProfile, ownProfile),
    allow("EditOwnProfiles", profileEdits, profiles, ownProfile),
    allow("ReadProfiles", "iam:GetInstanceProfile", profiles),
    // Without the listing, a node class never finishes deleting.
    allow("ReadGlobally", ["iam:ListInstanceProfiles", "pricing:GetProducts"], "*"),
    allow("ReadEc2", EC2_READS, "*", { StringEquals: { "aws:RequestedRegion": region } }),
    allow("FindAmis", "ssm:GetParameter", `arn:${partition}:ssm:${region}::parameter/aws/service/*`),
    allow("FindCluster", "eks:DescribeCluster", `arn:${partition}:eks:${region}:${account}:cluster/${clusterName}`),
    allow("TakeInterruptions", ["sqs:GetQueueUrl", "sqs:ReceiveMessage", "sqs:DeleteMessage"], queueArn),
  ];
}
