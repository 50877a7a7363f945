import { hash } from "node:crypto";
import { quote, SailError } from "../../../model/errors";
import { type ImageName, type ImagePin, parseImage } from "../../../model/images";
import { member } from "../../../model/json";
import type { ObjectRef, Observed } from "../../../model/objects";
import type { Settings } from "../../../model/settings";
import { mapBounded, Remembered, Shared } from "../../../io/waiting";
import type { ObjectHandler } from "../handler";
import { type Answer, jsonOf, RegistryRequests } from "./requests";

const ABSENT = ["MANIFEST_UNKNOWN", "NAME_UNKNOWN", "NOT_FOUND"];

/** Other spellings that a node's container runtime takes. */
const ALIASES = new Map([
  ["x86_64", "amd64"],
  ["x86-64", "amd64"],
  ["aarch64", "arm64"],
]);

/** How far, and how wide, the entries of an index that name no platform are followed. */
const MAX_NESTING = 2;
const MAX_FOLLOWED = 16;

/** An index lists platforms, but need not. A plain manifest has one, which only its configuration names. */
async function platformsOf(
  read: (path: string) => Promise<unknown>,
  digest: unknown,
  depth: number,
): Promise<unknown[]> {
  const manifest = await read(`manifests/${String(digest)}`);
  const children = member(manifest, "manifests");
  if (!Array.isArray(children)) return [await read(`blobs/${String(member(member(manifest, "config"), "digest"))}`)];
  const unnamed = depth < MAX_NESTING ? children.filter((child) => !member(child, "platform")) : [];
  const found = await mapBounded(unnamed.slice(0, MAX_FOLLOWED), 4, (child) =>
    platformsOf(read, member(child, "digest"), depth + 1),
  );
  return [...children.map((child) => member(child, "platform")), ...found.flat()];
}

function errorCodes(answer: Answer): string[] {
  const errors = member(jsonOf(answer), "errors");
  return Array.isArray(errors) ? errors.map((error) => String(member(error, "code"))) : [];
}

function refusal({ registry, repository }: ImageName, answer: Answer): SailError {
  const problem = `The registry answered HTTP ${[answer.status, ...errorCodes(answer)].join(" ")} for ${quote(`${registry}/${repository}`)}.`;
  return answer.status === 401 || answer.status === 403
    ? new SailError("registry.denied", {
        problem,
        fix: "Check the name. The image must be public, or in ECR where your AWS credentials can pull it.",
      })
    : new SailError("registry.failed", {
        problem,
        fix: "Check that this is an image registry, and that it holds the image.",
      });
}

/** Looks images up. As a handler it only observes, since an image is pinned anew when its record is resolved. */
export class Registry implements ObjectHandler {
  private readonly requests: RegistryRequests;
  private readonly lookups = new Shared<string | undefined>();
  private readonly platforms = new Remembered<string[]>();

  constructor(settings: Settings) {
    this.requests = new RegistryRequests(settings);
  }

  async observe({ name }: ObjectRef): Promise<Observed | undefined> {
    const digest = await this.digestOf(name);
    return digest === undefined ? undefined : { state: { digest } };
  }

  apply(): Promise<void> {
    return Promise.resolve();
  }

  /** `undefined` only if the registry itself says that it has no such image. */
  digestOf(name: string): Promise<string | undefined> {
    return this.lookups.get(name, async () => {
      const image = parseImage(name);
      const path = `manifests/${image.digest ?? image.tag}`;
      // Registries do not count a HEAD as a pull. But its 404 has no body to tell it from a proxy's.
      const head = await this.requests.request("HEAD", image, path);
      const digest = head.status === 200 ? (image.digest ?? head.headers.get("docker-content-digest")) : null;
      if (digest && /^sha256:[0-9a-f]{64}$/.test(digest)) return digest;
      const answer = await this.requests.request("GET", image, path);
      if (answer.status === 404 && errorCodes(answer).some((code) => ABSENT.includes(code))) return undefined;
      if (answer.status !== 200 || !member(jsonOf(answer), "schemaVersion")) throw refusal(image, answer);
      return `sha256:${hash("sha256", answer.body)}`;
    });
  }

  /** The architectures for which the image runs on Linux, as Kubernetes names them. */
  architecturesOf({ source, digest }: ImagePin): Promise<string[]> {
    return this.platforms.get(digest, async () => {
      const image = parseImage(source);
      const read = async (path: string): Promise<unknown> => {
        const answer = await this.requests.request("GET", image, path);
        if (answer.status !== 200) throw refusal(image, answer);
        return jsonOf(answer);
      };
      const linux = (await platformsOf(read, digest, 0)).filter((platform) => member(platform, "os") === "linux");
      const names = linux.map((platform) => String(member(platform, "architecture")).toLowerCase());
      return [...new Set(names.map((name) => ALIASES.get(name) ?? name))];
    });
  }
}
