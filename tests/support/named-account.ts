// Loaded by scripts/test-on-aws alone. It points the tests' EKS cluster at the one that the user named.
import { STS } from "@aws-sdk/client-sts";
import { requireValid } from "../../provider/schema/check";
import { descriptions } from "../../provider/resources";

const given = (name) => process.env[`ON_AWS_${name}`] || undefined;

const account = given("ACCOUNT");
const eks = {
  region: given("REGION"),
  clusterName: given("CLUSTER"),
  nodeClassFrom: given("NODE_CLASS"),
  identity: given("IDENTITY"),
  imageMirror: given("IMAGE_MIRROR"),
};
globalThis.namedAccount = { eks };

async function checkPlace() {
  requireValid(descriptions.cluster, { name: "test", eks }, { baseDir: "/", homeDir: "/" });
  const { Account, Arn } = await new STS({ region: eks.region }).getCallerIdentity({});
  if (Account !== account) throw new Error(`Your credentials are for the account ${Account}, not ${account}.`);
  console.log(`Testing on the EKS cluster ${eks.clusterName} in ${eks.region}, as ${Arn}.`);
}

export async function mochaGlobalSetup() {
  await checkPlace().catch((error) => {
    console.error(`${error.message}\nNothing was created.`);
    process.exit(2);
  });
}
