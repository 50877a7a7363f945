// Random programs, hand changes, refreshes and cuts, against a model of what the program declares.
import fs from "node:fs";
import path from "node:path";
import { expect } from "expect";
import * as fc from "fast-check";
import { layout, killLocalGateway } from "../gateway/support/local-cluster";
import { CLUSTER } from "../rig/names";
import { waitFor } from "../rig/support/wait";
import { associationsOf, baseNameOf, eks, iam } from "../support/cloud";
import { Declared, expectSettled } from "../support/hooks";
import type { Actor } from "./support/actor";
import { EXPLAINED, type Ground, grounds, overflowing, useGround } from "./support/grounds";
import { outcomeOf } from "./support/race";
import { faultSuite, FULL, SEED } from "./support/seed";
import { kube, NODE_CLASSES, NODE_POOLS, plainName, WIDE_OPEN } from "./support/world";

const TARGETS = ["lake", "logs"];
const PROFILES = ["etl", "adhoc"];

const word = fc.constantFrom("red", "green", "blue");
const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 4 });

const profileSettings = fc.record({
  hasWorkers: fc.boolean(),
  sizeGiB: fc.constantFrom(50, 100),
  colour: maybe(word),
  usesSecret: fc.boolean(),
  targets: fc.subarray(TARGETS),
  manyFiles: fc.option(word, { nil: undefined, freq: 2 }),
  tokenVersion: fc.integer({ min: 1, max: 2 }),
  suffix: fc.constantFrom("", "-renamed"),
});

/** What can be declared under each name. `undefined` leaves it out of the program. */
const DECLARATIONS = {
  cluster: fc.record({ delay: fc.constantFrom("1m", "5m"), identity: fc.constantFrom("pod-identity", "irsa") }),
  lake: maybe(word),
  logs: maybe(word),
  secret: maybe(word),
  etl: maybe(profileSettings),
  adhoc: maybe(profileSettings),
  job: maybe(word),
};
const KINDS = { lake: "target", logs: "target", secret: "secret", etl: "profile", adhoc: "profile", job: "job" };

/** A stack as Pulumi would run it: what is declared first, in order, and then the deletions, in reverse. */
class Stack {
  readonly prefix = plainName();
  readonly actor: Actor;
  readonly resources: Record<string, Declared>;

  constructor(
    readonly ground: Ground,
    readonly cluster: Declared,
    public program,
  ) {
    this.actor = ground.actor();
    const declared = Object.entries(KINDS).map(([name, kind]) => [
      name,
      this.actor.declare(kind, `${this.prefix}-${name}`),
    ]);
    this.resources = { cluster, ...Object.fromEntries(declared) };
  }

  argsOf(name: string) {
    const { program, resources, cluster } = this;
    const [value, clusterId] = [program[name], cluster.id];
    if (value === undefined || (name === "job" && !program.etl)) return undefined;
    if (name === "cluster") {
      const eks = cluster.args.eks && { eks: { ...cluster.args.eks, identity: value.identity } };
      return { ...cluster.args, ...eks, consolidationDelay: value.delay };
    }
    if (TARGETS.includes(name)) return { clusterId, uri: `s3://acme-lake/${name}-${value}` };
    if (name === "secret") return { clusterId, value };
    if (name === "job") return { clusterId, profileId: resources.etl.id, sql: `select '${value}'` };
    return {
      clusterId,
      name: `${this.prefix}-${name}${value.suffix}`,
      executionMode: value.hasWorkers ? "cluster" : "standalone",
      driver: { volume: { sizeGiB: value.sizeGiB } },
      env: {
        ...(value.colour && { COLOUR: value.colour }),
        ...(value.usesSecret && program.secret && { KEY: { secret: resources.secret.id } }),
      },
      dataTargets: value.targets.filter((target) => program[target]).map((target) => resources[target].id),
      libraries: value.manyFiles ? overflowing(value.manyFiles) : {},
      tokenVersion: value.tokenVersion,
    };
  }

  existing() {
    return Object.values(this.resources).filter(({ id }) => id);
  }

  async refresh() {
    for (const resource of this.existing()) await resource.refresh();
  }

  async up() {
    const entries = Object.entries(this.resources);
    for (const [name, resource] of entries) if (this.argsOf(name)) await resource.up(this.argsOf(name));
    for (const [name, resource] of entries.reverse()) if (!this.argsOf(name)) await resource.destroy();
  }

  /** After `up --refresh` the plan is empty, and the real objects are those that the program calls for. */
  async reconcile() {
    await this.refresh();
    await this.up();
    // An edit of the cluster changes the outputs of its profiles, which only a refresh brings into the state.
    await this.refresh();
    await expectSettled(...this.existing());
    for (const name of Object.keys(KINDS)) {
      const objects = await this.ground.objects(`${this.prefix}-${name}`, this.cluster);
      if (this.argsOf(name)) this.expectObjects(name, objects);
      else expect(objects).toEqual([]);
    }
  }

  private expectObjects(name: string, objects) {
    const { program } = this;
    const [args, value] = [this.argsOf(name), program[name]];
    const titled = (pattern) => objects.filter(([title]) => pattern.test(title)).map(([, content]) => content);
    const [{ spec, pending, deleting }] = titled(/^(configmaps|records) /);
    expect([pending, deleting]).toEqual([undefined, undefined]);
    const stored = titled(/^(secrets|vault) /).flatMap(({ values }) => values);
    if (name === "secret") expect(stored).toEqual([{ value }]);
    if (!PROFILES.includes(name)) return expect([spec.uri, spec.sql]).toEqual([args.uri, args.sql]);

    expect([stored, spec.name, spec.tokenVersion]).toEqual([[{ env: args.env }], args.name, value.tokenVersion]);
    if (this.ground.isLocal) return;
    const delays = titled(/^nodepools /).map((pool) => pool.spec.disruption.consolidateAfter);
    expect(delays).toEqual(Array(value.hasWorkers ? 2 : 1).fill(program.cluster.delay));
    expect(JSON.stringify(titled(/^ec2nodeclasses .*-driver$/))).toContain(`"${value.sizeGiB}Gi"`);
    expect(titled(/^association /)).toHaveLength(program.cluster.identity === "irsa" ? 0 : 1);
    const [{ policies }] = titled(/^role /);
    const granted = value.targets.filter((target) => program[target]).map((target) => `${target}-${program[target]}`);
    expect(new Set(policies.join().match(/(lake|logs)-(red|green|blue)/g))).toEqual(new Set(granted));
    expect(policies.join()).not.toContain('"Action":"*"');
    expect(titled(/^policy /)).toHaveLength(policies.length - 1);
  }
}

/** For `.catch`: an earlier hand change or cut has taken the object already. */
function unlessGone(error) {
  if (error.status !== 404 && error.$metadata?.httpStatusCode !== 404) throw error;
}

async function deleteAndWait(objectPath: string) {
  await kube().delete(objectPath);
  await waitFor(`${objectPath} to go`, () =>
    kube()
      .get(objectPath)
      .then(
        () => false,
        ({ status }) => status === 404,
      ),
  );
}

function removeStored({ ground, cluster }: Stack, { id }: Declared, area: "records" | "vault") {
  const [kind, key] = id.split("/").slice(-2);
  if (ground.isLocal)
    return fs.promises.rm(path.join(layout(cluster).home, area, kind, `${key}.json`), { force: true });
  const collection = area === "vault" ? "secrets" : "configmaps";
  return kube().delete(`/api/v1/namespaces/${baseNameOf(cluster)}/${collection}/${kind}.${key}`);
}

const ANYWHERE = {
  "lose the record": (stack, profile) => removeStored(stack, profile, "records"),
  "lose the secrets": (stack, profile) => removeStored(stack, profile, "vault"),
  "lose a target's record": (stack) => stack.resources.lake.id && removeStored(stack, stack.resources.lake, "records"),
  "edit through the library": async ({ actor }, { id }) => {
    const { error } = await outcomeOf(actor.plane.updateWorkloadConfig(id, { maxRuntimes: 3, env: { BY: "hand" } }));
    if (error) expect(error.code).toMatch(/\.(not_found|deleting)$/);
  },
};

const HAND_CHANGES = {
  local: { ...ANYWHERE, "kill the gateway": ({ cluster }) => killLocalGateway(cluster) },
  eks: {
    ...ANYWHERE,
    "delete a node pool": (_, profile) => deleteAndWait(`${NODE_POOLS}/${baseNameOf(profile)}-driver`),
    "change a node pool": (_, profile) =>
      kube().patch(`${NODE_POOLS}/${baseNameOf(profile)}-driver`, { spec: { disruption: { consolidateAfter: "1s" } } }),
    "delete a node class": (_, profile) => deleteAndWait(`${NODE_CLASSES}/${baseNameOf(profile)}-driver`),
    "add a policy": (_, profile) =>
      iam.putRolePolicy({ RoleName: baseNameOf(profile), PolicyName: "extra", PolicyDocument: WIDE_OPEN }),
    "delete the grants": (_, profile) => iam.deleteRolePolicy({ RoleName: baseNameOf(profile), PolicyName: "grants" }),
    async "delete the association"(_, profile) {
      for (const { associationId } of await associationsOf(profile))
        await eks.deletePodIdentityAssociation({ clusterName: CLUSTER, associationId });
    },
  },
};

/** Each gives a command: an object whose `run` gets the stack, and whose text says what it does. */
function commandsOn(ground: Ground) {
  const changes = HAND_CHANGES[ground.isLocal ? "local" : "eks"];
  const command = (title: string, arbitrary, run) =>
    arbitrary.map((value) => ({
      check: () => true,
      run: (_model, stack) => run(stack, value),
      toString: () => `\n  ${title} ${JSON.stringify(value) ?? ""}`,
    }));
  const edit = fc.oneof(...Object.entries(DECLARATIONS).map(([name, value]) => fc.tuple(fc.constant(name), value)));
  const declare = (stack, [name, value]) => (stack.program = { ...stack.program, [name]: value });
  const cut = fc.record({ skip: fc.nat(12), when: fc.constantFrom("before", "after"), way: fc.constant("outage") });
  const byHand = command(
    "by hand",
    fc.tuple(fc.constantFrom(...Object.keys(changes)), fc.constantFrom(...PROFILES)),
    async (stack, [change, name]) => {
      if (stack.resources[name].id) await changes[change](stack, stack.resources[name])?.catch(unlessGone);
    },
  );
  return [
    byHand,
    byHand,
    command("refresh", fc.constant(undefined), (stack) => stack.refresh()),
    command("up --refresh with", edit, async (stack, value) => {
      declare(stack, value);
      await stack.reconcile();
    }),
    // It may meet what a hand change broke, or the cut. Either way it must say why, and do no lasting harm.
    command("up with", fc.tuple(edit, maybe(cut)), async (stack, [value, plan]) => {
      declare(stack, value);
      if (plan) await stack.actor.arm(plan);
      const { error } = await outcomeOf(stack.actor.run(() => stack.up()));
      await stack.actor.disarm();
      if (error) expect(error.message).toMatch(EXPLAINED);
    }),
  ];
}

for (const ground of grounds) {
  faultSuite(`random edits, hand changes, refreshes and cuts on ${ground.title}`, () => {
    const cluster = useGround(ground);
    const numRuns = (ground.isLocal ? [3, 20] : [1, 6])[Number(FULL)];

    it("always end in an empty plan, and in nothing after destroy", async () => {
      const commands = fc.array(fc.oneof(...commandsOn(ground)), { minLength: 8, maxLength: 14 });
      const { args } = cluster;
      let runs = 0;
      const property = fc.asyncProperty(fc.record(DECLARATIONS), commands, async (program, steps) => {
        const stack = new Stack(ground, cluster, program);
        await stack.up();
        await fc.asyncModelRun(() => ({ model: {}, real: stack }), steps);
        await stack.reconcile();
        stack.program = { cluster: stack.program.cluster };
        await stack.reconcile();
        if (++runs % Math.ceil(numRuns / 5) === 0 && FULL) console.log(`      ${runs} of ${numRuns} runs`);
      });
      // A failed run leaves the cluster in no known state, so it is not shrunk.
      await fc.assert(property, { seed: SEED, numRuns, endOnFailure: true, includeErrorInReport: true });
      await cluster.up(args);
    });
  });
}
