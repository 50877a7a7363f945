// Where the real services are stricter than the rig, or do more. Each test makes the rig do it by hand.
import { createHash } from "node:crypto";
import { expect } from "expect";
import { awsCalls, injectFault, reset, resetLogs } from "../../../rig/control";
import { pushImage } from "../../../rig/registry";
import { baseNameOf, glue, kubectl, kubeObject, patch, roleOf } from "../../../support/cloud";
import { expectSettled, HookStack } from "../../../support/hooks";
import { eksCluster, failureOf, uniqueName } from "../../../support/clusters";
import { scratchFolder } from "../../../support/setup";
import fs from "node:fs";

const INDEX = "application/vnd.oci.image.index.v1+json";

/** Pushes an index whose one entry names no platform, as tools that wrap an image do. */
async function wrap(repository, digest, tag) {
  const base = `http://${process.env.RIG_REGISTRY}/v2/${repository}/manifests`;
  const inner = await fetch(`${base}/${digest}`, {
    headers: { accept: `${INDEX}, application/vnd.oci.image.manifest.v1+json` },
  });
  const entry = { mediaType: inner.headers.get("content-type"), digest, size: (await inner.bytes()).length };
  const body = JSON.stringify({ schemaVersion: 2, mediaType: INDEX, manifests: [entry] });
  expect((await fetch(`${base}/${tag}`, { method: "PUT", headers: { "content-type": INDEX }, body })).status).toBe(201);
  return `sha256:${createHash("sha256").update(body).digest("hex")}`;
}

describe("with the real services' ways", () => {
  const stack = new HookStack();
  const template = uniqueName("template");
  let cluster, etl;
  const nodeClass = () => kubeObject(`ec2nodeclass ${baseNameOf(etl)}-driver`).spec;

  function setTemplate(changes) {
    const { apiVersion, kind, spec } = kubeObject("ec2nodeclass default");
    const file = `${scratchFolder()}/template.json`;
    fs.writeFileSync(
      file,
      JSON.stringify({ apiVersion, kind, metadata: { name: template }, spec: { ...spec, ...changes } }),
    );
    kubectl(`apply -f ${file}`);
  }

  async function follow(changes) {
    setTemplate(changes);
    await etl.refresh();
    await etl.up();
  }

  before(async () => {
    setTemplate({});
    cluster = await stack.cluster(eksCluster({ eks: { nodeClassFrom: template, tags: { team: "data" } } }));
    etl = await stack.profile("etl", { clusterId: cluster.id });
  });
  afterEach(async () => {
    await reset();
    setTemplate({});
  });
  after(async () => {
    await stack.destroy();
    kubectl(`delete ec2nodeclass ${template}`);
  });

  it("the marks that Karpenter 1.0 leaves are not drift, and a repair keeps them", async () => {
    const annotations = {
      "karpenter.sh/stored-version-migrated": "true",
      "compatibility.karpenter.sh/v1beta1-nodeclass-reference": "{}",
    };
    const name = `${baseNameOf(etl)}-driver`;
    for (const kind of ["nodepool", "ec2nodeclass"]) patch(`${kind} ${name}`, { metadata: { annotations } });
    await expectSettled(etl);

    await etl.edit({ driver: { volume: { sizeGiB: 50 } } });
    expect(kubeObject(`nodepool ${name}`).metadata.annotations).toMatchObject(annotations);
  });

  it("a node class has no two tag keys that IAM takes for one", async () => {
    await follow({ tags: { Team: "platform", ClusterContext: "a" } });
    expect(nodeClass().tags).toEqual({ team: "data", ClusterContext: "a", "pulumi-sail:owner": etl.id });
  });

  it("the volume is the one that the AMI boots from, and never a template's second disk", async () => {
    const blockDeviceMappings = [{ deviceName: "/dev/sda1", ebs: { volumeSize: "30Gi" } }];
    const devices = () => nodeClass().blockDeviceMappings.map(({ deviceName, rootVolume }) => [deviceName, rootVolume]);
    await follow({ blockDeviceMappings });
    expect(devices()).toEqual([["/dev/xvda", true]]);
    await follow({ blockDeviceMappings, amiFamily: "Custom", amiSelectorTerms: [{ id: "ami-0123456789abcdef0" }] });
    expect(devices()).toEqual([["/dev/sda1", true]]);
    await follow({ amiSelectorTerms: [{ alias: "bottlerocket@latest" }] });
    expect(devices()).toEqual([
      ["/dev/xvda", undefined],
      ["/dev/xvdb", true],
    ]);
  });

  it("a cluster is not ready on a template from which EC2 would launch no node for Sail", async () => {
    const readinessWith = async (changes) => {
      setTemplate(changes);
      await cluster.refresh();
      return cluster.state.readiness;
    };
    const tags = (count) => Object.fromEntries(Array.from({ length: count }, (_, index) => [`tag-${index}`, "x"]));

    expect((await readinessWith({ amiSelectorTerms: [{ alias: "windows2022@latest" }] })).reason).toMatch(
      /needs Linux/,
    );
    expect((await readinessWith({ tags: tags(42) })).reason).toMatch(/44 tags, and AWS leaves room for 43/);
    expect(await readinessWith({ tags: tags(41) })).toEqual({ ready: true });
  });

  it("an image is known by the platforms under an index that names none, and by their other spellings", async () => {
    const repository = "acme/wrapped";
    const image = (tag) => `${process.env.RIG_REGISTRY}/${repository}:${tag}`;
    const plain = await pushImage({ repository, tag: "plain", shape: "manifest", architectures: ["x86_64"] });
    const both = await pushImage({ repository, tag: "both", architectures: ["amd64", "aarch64"] });
    const [one, nested] = [await wrap(repository, plain, "one"), await wrap(repository, both, "nested")];
    const onArm = { driver: { instanceType: "r8g.large" } };

    expect((await etl.edit({ image: image("one") })).state.imageDigest).toBe(one);
    expect((await failureOf(etl.edit(onArm))).message).toMatch(/is arm64, .* built only for amd64/);
    expect((await etl.edit({ image: image("nested"), ...onArm })).state.imageDigest).toBe(nested);
  });

  it("a write that IAM finds in the way of another is made again", async () => {
    await resetLogs();
    await injectFault({ action: "TagRole", times: 2, status: 409, code: "ConcurrentModification" });
    await cluster.edit({ eks: { ...cluster.args.eks, tags: { team: "data", cost: "7" } } });

    expect((await awsCalls()).filter(({ action }) => action === "TagRole").map(({ status }) => status)).toEqual([
      409, 409, 200,
    ]);
    expect((await roleOf(etl)).tags.cost).toBe("7");
  });

  it("a repair of the Glue database leaves its new tables under Lake Formation", async () => {
    const Name = cluster.state.glueDatabase;
    await glue.updateDatabase({
      Name,
      DatabaseInput: { Name, LocationUri: "s3://moved", CreateTableDefaultPermissions: [] },
    });
    expect(await cluster.refresh()).toEqual([expect.stringContaining("s3://moved")]);
    await cluster.up();

    const { Database } = await glue.getDatabase({ Name });
    expect(Database).toMatchObject({
      LocationUri: expect.stringContaining("warehouse"),
      CreateTableDefaultPermissions: [],
    });
  });

  it("a gateway that gets a hostname gets a new Service, which is when a load balancer controller claims one", async () => {
    const service = () => kubeObject(`service gateway -n ${baseNameOf(cluster)}`);
    const gateway = { hostname: "sail.example.com", tlsSecretName: "sail-tls" };
    const inside = service();
    await cluster.edit({ gateway });
    const outside = service();
    await cluster.edit({ gateway: { ...gateway, serviceAnnotations: { "example.com/note": "kept" } } });

    expect(outside.spec.type).toBe("LoadBalancer");
    expect(outside.metadata.uid).not.toBe(inside.metadata.uid);
    expect(service().metadata.uid).toBe(outside.metadata.uid);
  });
});
