import { quote, SailError } from "./errors";
import { shortHash } from "./json";

export interface LocalLocation {
  readonly type: "local";
  readonly dir: string;
}

export interface EksLocation {
  readonly type: "eks";
  readonly account: string;
  readonly region: string;
  readonly clusterName: string;
}

/** Where the records of a cluster are. */
export type Location = LocalLocation | EksLocation;

/** Where a record is within a location. A cluster's own `key` is also its `cluster`. */
export interface Address<K extends string = string> {
  readonly cluster: string;
  readonly kind: K;
  readonly key: string;
}

export interface Id<K extends string = string> extends Address<K> {
  readonly location: Location;
}

/** The Pulumi resource that a record belongs to. */
export interface Owner {
  readonly project: string;
  readonly stack: string;
  readonly resource: string;
}

const KEY = "[a-z0-9][a-z0-9-]{0,39}";
const ADDRESS = new RegExp(`^(${KEY})(?:/([a-z]{1,16})/(${KEY}))?$`);
const EKS_LOCATION = /^eks:(\d{12}):([a-z0-9-]{1,32}):([0-9A-Za-z][\w-]{0,99})$/;
const MAX_ID_LENGTH = 4096;

export function isKey(text: string): boolean {
  return new RegExp(`^${KEY}$`).test(text);
}

export function formatLocation(location: Location): string {
  return location.type === "local"
    ? `local:${location.dir}`
    : `eks:${location.account}:${location.region}:${location.clusterName}`;
}

/** `LOCATION:CLUSTER` for a cluster, and `LOCATION:CLUSTER/KIND/KEY` for what it holds. */
export function formatId({ location, cluster, kind, key }: Id): string {
  return `${formatLocation(location)}:${cluster}${kind === "cluster" ? "" : `/${kind}/${key}`}`;
}

function parseLocation(text: string): Location | undefined {
  if (text.startsWith("local:/") && !text.includes("\0")) return { type: "local", dir: text.slice("local:".length) };
  const [, account, region, clusterName] = EKS_LOCATION.exec(text) ?? [];
  return account && region && clusterName ? { type: "eks", account, region, clusterName } : undefined;
}

export function tryParseId(text: string): Id | undefined {
  if (text.length > MAX_ID_LENGTH) return undefined;
  const split = text.lastIndexOf(":");
  const location = parseLocation(text.slice(0, split));
  const [, cluster, kind, key] = ADDRESS.exec(text.slice(split + 1)) ?? [];
  if (!location || !cluster || kind === "cluster") return undefined;
  return { location, cluster, kind: kind ?? "cluster", key: key ?? cluster };
}

export function parseId<K extends string>(text: unknown, kind: K): Id<K> {
  const id = typeof text === "string" ? tryParseId(text) : undefined;
  if (id?.kind === kind) return { ...id, kind };
  // What is given in place of a secret's id is most likely the secret.
  const given = kind === "secret" ? "This" : quote(text);
  const listed = kind === "profile" ? " `sailctl profiles --json` lists them." : "";
  throw new SailError("id.invalid", {
    problem: id ? `${given} is the id of a ${id.kind}, not a ${kind}.` : `${given} is not a ${kind}'s id.`,
    fix: `Pass the ${kind}'s id, such as ${kind}.id, rather than its name or the resource itself.${listed}`,
  });
}

export function clusterOf({ location, cluster }: Id): Id<"cluster"> {
  return { location, cluster, kind: "cluster", key: cluster };
}

/** The id of another record of the same cluster. */
export function sibling<K extends string>({ location, cluster }: Id, kind: K, key: string): Id<K> {
  return { location, cluster, kind, key };
}

/**
 * A key for a record that is first given `name`. It is derived rather than random, so that two writers who create
 * one name collide on one record, and a record that was lost finds its objects again. `slot` counts past the keys
 * that renamed records have kept.
 */
export function keyFor(scope: string, kind: string, name: string, slot: number): string {
  const words = name.toLowerCase().match(/[a-z0-9]+/g) ?? [kind];
  const slug = words.join("-").slice(0, 20).replace(/-$/, "");
  return `${slug}-${shortHash([scope, kind, name, slot])}`;
}
