import { expect } from "expect";
import { execFileSync } from "node:child_process";
import { injectFault, kubeconfigFor, kubeWrites, reset } from "./control";
import { deleteManifest, inspectImage, pushImage } from "./registry";
import { kubectl } from "./support/kubectl";

// botocore signs the token, so that the rig's check of it meets an independent implementation.
const PRESIGN = `
import base64, sys, boto3
from botocore.auth import SigV4QueryAuth
from botocore.awsrequest import AWSRequest
url = "https://sts.us-east-1.amazonaws.com/?Action=GetCallerIdentity&Version=2011-06-15"
request = AWSRequest("GET", url, headers={"x-k8s-aws-id": sys.argv[1]})
SigV4QueryAuth(boto3.Session().get_credentials(), "sts", "us-east-1", 60).add_auth(request)
print("k8s-aws-v1." + base64.urlsafe_b64encode(request.url.encode()).decode().rstrip("="), end="")
`;

describe("the rig's Kubernetes", () => {
  beforeEach(() => reset());

  it("takes an EKS token only if it was signed for a cluster", () => {
    const signIn = (cluster: string) =>
      kubectl(`auth whoami --token=${execFileSync("python", ["-c", PRESIGN, cluster])}`);
    expect(signIn("data")).toContain("system:masters");
    expect(() => signIn("another")).toThrow("Unauthorized");
  });

  it("gives other users no rights of their own", async () => {
    const kubeconfig = await kubeconfigFor("ann", ["data-eng"]);
    expect(kubectl(`--kubeconfig=${kubeconfig} auth whoami`)).toContain("data-eng");
    expect(() => kubectl(`--kubeconfig=${kubeconfig} get pods`)).toThrow("Forbidden");
  });

  it("audits callers' writes, and finishes deleting a namespace", async () => {
    kubectl("create namespace rig-audit");
    kubectl("delete namespace rig-audit");
    expect((await kubeWrites()).filter(({ user }) => user === "admin")).toMatchObject([
      { verb: "create", resource: "namespaces", name: "rig-audit", status: 201 },
      { verb: "delete", resource: "namespaces", name: "rig-audit" },
    ]);
  });

  it("fails the request that a test names", async () => {
    await injectFault({ service: "kubernetes", containing: "/ec2nodeclasses", status: 403, code: "Forbidden" });
    expect(() => kubectl("get ec2nodeclasses")).toThrow("A test injected this fault");
    expect(kubectl("get ec2nodeclasses")).toContain("default");
  });
});

describe("the rig's registry", () => {
  it("moves a tag, and deletes a manifest", async () => {
    const image = { repository: "rig/test", tag: "1", architectures: ["amd64"] };
    const first = await pushImage(image);
    const second = await pushImage({ ...image, content: "newer" });
    expect(second).not.toBe(first);
    expect(await inspectImage("rig/test", "1", "amd64")).toMatchObject({ digest: second });
    await expect(inspectImage("rig/test", "1", "arm64")).rejects.toThrow("no match for platform");

    await deleteManifest("rig/test", first);
    await expect(inspectImage("rig/test", first, "amd64")).rejects.toThrow("not found");
  });
});
