import * as aws from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";
import { named, type Scope } from "./scope";
import { parseCidr } from "./settings";

export interface Network {
  readonly vpcId: pulumi.Output<string>;
  readonly privateSubnetIds: pulumi.Output<string>[];
  /** What nodes need in order to reach AWS. No id leads to it, so it must be named as a dependency. */
  readonly routing: pulumi.Resource[];
}

const DEFAULT_ZONE_COUNT = 3;
/** EKS refuses subnets in these zones. */
const UNSUPPORTED_ZONE_IDS = ["use1-az3", "usw1-az2", "cac1-az3"];

function zonesOf({ settings, parent }: Scope): pulumi.Input<string>[] {
  if (settings.zones) return settings.zones;
  // The filter leaves out Local Zones. A zone's state is ignored, so that an outage moves no subnet.
  const filters = [{ name: "opt-in-status", values: ["opt-in-not-required"] }];
  const names = aws.getAvailabilityZonesOutput({ filters, excludeZoneIds: UNSUPPORTED_ZONE_IDS }, { parent }).names;
  // How many subnets there are cannot wait for that answer, so in a region with two zones the first gets a second pair.
  return Array.from({ length: DEFAULT_ZONE_COUNT }, (_item, index) =>
    names.apply((found) => found.toSorted()[index % found.length] ?? ""),
  );
}

/** Part `index` of a range that is cut into 2^`extraBits` equal parts. */
function partOf(cidr: string, extraBits: number, index: number): string {
  const { first, bits } = parseCidr(cidr);
  const start = first + index * 2 ** (32 - bits - extraBits);
  return `${[24, 16, 8, 0].map((shift) => (start >>> shift) & 255).join(".")}/${bits + extraBits}`;
}

/** Pods take their addresses from the private subnets, so each gets a quarter. The public ones share the last. */
function createSubnet(scope: Scope, vpc: aws.ec2.Vpc, isPublic: boolean, zone: pulumi.Input<string>, index: number) {
  const { name, parent, settings } = scope;
  const part = `${isPublic ? "public" : "private"}-${index + 1}`;
  const subnet = new aws.ec2.Subnet(
    `${name}-${part}`,
    {
      vpcId: vpc.id,
      availabilityZone: zone,
      cidrBlock: isPublic ? partOf(settings.vpcCidr, 6, 48 + index) : partOf(settings.vpcCidr, 2, index),
      // Load balancer controllers find their subnets by this tag.
      tags: named(scope, part, { [`kubernetes.io/role/${isPublic ? "elb" : "internal-elb"}`]: "1" }),
    },
    // A zone that AWS adds may sort before one that is in use.
    { parent, ignoreChanges: settings.zones ? [] : ["availabilityZone"] },
  );
  const table = new aws.ec2.RouteTable(`${name}-${part}`, { vpcId: vpc.id, tags: named(scope, part) }, { parent });
  const association = new aws.ec2.RouteTableAssociation(
    `${name}-${part}`,
    { subnetId: subnet.id, routeTableId: table.id },
    { parent },
  );
  const routeOut = (via: Pick<aws.ec2.RouteArgs, "gatewayId" | "natGatewayId">): pulumi.Resource[] => [
    association,
    new aws.ec2.Route(
      `${name}-${part}`,
      { routeTableId: table.id, destinationCidrBlock: "0.0.0.0/0", ...via },
      { parent },
    ),
  ];
  return { subnet, table, routeOut };
}

function createNat(scope: Scope, subnet: aws.ec2.Subnet, index: number, dependsOn: pulumi.Resource[]) {
  const { name, parent } = scope;
  const tags = named(scope, `nat-${index + 1}`);
  const address = new aws.ec2.Eip(`${name}-nat-${index + 1}`, { domain: "vpc", tags }, { parent, dependsOn });
  return new aws.ec2.NatGateway(
    `${name}-nat-${index + 1}`,
    { allocationId: address.id, subnetId: subnet.id, tags },
    { parent },
  );
}

export function createNetwork(scope: Scope): Network {
  const { name, parent, settings, region } = scope;
  const tags = named(scope, "vpc");
  const vpc = new aws.ec2.Vpc(
    name,
    { cidrBlock: settings.vpcCidr, enableDnsHostnames: true, enableDnsSupport: true, tags },
    { parent },
  );
  const internet = new aws.ec2.InternetGateway(name, { vpcId: vpc.id, tags }, { parent });
  let nat: aws.ec2.NatGateway | undefined;
  const zones = zonesOf(scope).map((zone, index) => {
    const outer = createSubnet(scope, vpc, true, zone, index);
    const outerRouting = outer.routeOut({ gatewayId: internet.id });
    if (!nat || settings.natGateways === "per-zone") nat = createNat(scope, outer.subnet, index, outerRouting);
    const inner = createSubnet(scope, vpc, false, zone, index);
    return { ...inner, routing: [...outerRouting, ...inner.routeOut({ natGatewayId: nat.id })] };
  });
  // Without it, every byte that a job reads from S3 would be billed by the NAT gateway.
  const s3 = new aws.ec2.VpcEndpoint(
    `${name}-s3`,
    {
      vpcId: vpc.id,
      vpcEndpointType: "Gateway",
      serviceName: pulumi.interpolate`com.amazonaws.${region}.s3`,
      routeTableIds: zones.map(({ table }) => table.id),
      tags,
    },
    { parent },
  );
  return {
    vpcId: vpc.id,
    privateSubnetIds: zones.map(({ subnet }) => subnet.id),
    routing: [s3, ...zones.flatMap(({ routing }) => routing)],
  };
}
