// What we take AWS's names to be, against the lists that its own SDK carries.
import { _InstanceType } from "@aws-sdk/client-ec2";
import { STSClient } from "@aws-sdk/client-sts";
import { partition } from "@aws-sdk/core/client";
import { expect } from "expect";
import { domainOf, ecrRegionOf, parseRegion, partitionOf } from "../../../provider/model/aws/arns";
import { checkInputs } from "../../../provider/schema/check";
import { parseImage } from "../../../provider/model/images";
import { descriptions } from "../../../provider/resources";

const EKS = "eks:123456789012:us-east-1:data:main-0123456789";
const problemsOf = (kind, inputs) =>
  checkInputs(descriptions[kind], { name: "one", clusterId: EKS, ...inputs }, { baseDir: "/", homeDir: "/" }).problems;

describe("AWS's names", () => {
  const regions = "us-east-1 mx-central-1 cn-northwest-1 eusc-de-east-1 us-gov-west-1 us-iso-east-1 us-isob-east-1";
  for (const region of [...regions.split(" "), "eu-isoe-west-1", "us-isof-south-1"]) {
    it(`put ${region} in the SDK's partition, and its STS and ECR in that domain`, () => {
      const { name, dnsSuffix } = partition(region);
      const sts = new STSClient({ region }).config.endpointProvider({ Region: region }).url.hostname;

      expect(partitionOf(parseRegion(region))).toBe(name);
      expect(`sts.${region}.${domainOf(region)}`).toBe(sts);
      expect(ecrRegionOf(`123456789012.dkr.ecr.${region}.${dnsSuffix}`)).toBe(region);
    });
  }

  it("include ECR's dual-stack and FIPS hosts, and no host that only looks like one", () => {
    const regionOf = (rest) => ecrRegionOf(`123456789012.${rest}`);
    expect(regionOf("dkr-ecr.eu-west-1.on.aws")).toBe("eu-west-1");
    expect(regionOf("dkr-ecr.cn-north-1.on.amazonwebservices.com.cn")).toBe("cn-north-1");
    expect(regionOf("dkr.ecr-fips.us-gov-west-1.amazonaws.com")).toBe("us-gov-west-1");
    expect(regionOf("dkr.ecr.eu-west-1.amazonaws.com.example.com")).toBeUndefined();
    expect(regionOf("dkr.ecr.eu-west-1.example.com")).toBeUndefined();
  });

  it("include every instance type that EC2 lists", () => {
    const types = Object.values(_InstanceType);
    expect(types.length).toBeGreaterThan(900);
    expect(types.filter((instanceType) => problemsOf("profile", { driver: { instanceType } }).length > 0)).toEqual([]);
  });

  for (const bucket of ["fast--use1-az4--x-s3", "lake-hrzrlukc5m36ft7okagglf3gmwluquse1b-s3alias", "mfzwi23gn.mrap"]) {
    it(`tell that no grant on EKS would open ${bucket}, which a laptop's own credentials may`, () => {
      const uri = `s3://${bucket}/events`;
      expect(problemsOf("target", { uri })).toMatchObject([
        { field: "uri", fix: expect.stringContaining("extraPolicyArns") },
      ]);
      expect(problemsOf("target", { uri, clusterId: "local:/state:main" })).toEqual([]);
    });
  }
});

describe("Docker Hub's older host name", () => {
  it("has the official images too", () => {
    expect(parseImage("index.docker.io/python:3.14")).toEqual(parseImage("python:3.14"));
  });
});
