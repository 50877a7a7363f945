import { ecrRegionOf } from "../../../model/aws/arns";
import { hasCode, messageOf, SailError } from "../../../model/errors";
import type { ImageName } from "../../../model/images";
import { member } from "../../../model/json";
import type { Settings } from "../../../model/settings";
import { retry, Shared } from "../../../io/waiting";
import { tryParseJson } from "../../text";
import { AwsSession } from "../aws/session";
import { readBody } from "../http";

const TIMEOUT_MS = 30_000;
const BACKOFF = { attempts: 6, firstMs: 500, maxMs: 8000 };
/** Registries cap a manifest at 4 MiB. */
const MAX_BODY_BYTES = 8 * 1024 * 1024;

const MANIFEST_TYPES = [
  "application/vnd.oci.image.index.v1+json",
  "application/vnd.docker.distribution.manifest.list.v2+json",
  "application/vnd.oci.image.manifest.v1+json",
  "application/vnd.docker.distribution.manifest.v2+json",
];

export interface Answer {
  readonly status: number;
  readonly headers: Headers;
  readonly body: Buffer;
}

export function jsonOf({ body }: Answer): unknown {
  return tryParseJson(body.toString());
}

/** As for Docker, only a registry on this machine may speak plain HTTP. */
function isLoopback(host: string): boolean {
  return /^(localhost|127(\.\d{1,3}){3})(:\d+)?$/.test(host);
}

function originOf(registry: string): string {
  if (registry === "docker.io") return "https://registry-1.docker.io";
  return `${isLoopback(registry) ? "http" : "https"}://${registry}`;
}

function send(url: URL, init: RequestInit): Promise<Answer> {
  const unreachable = (why: string): SailError =>
    new SailError("registry.unreachable", {
      problem: `The image registry ${url.host} did not answer: ${why}.`,
      fix: "Try again. If this machine cannot reach it, set eks.imageMirror, or the profile's image, to one that it can.",
    });
  return retry(
    BACKOFF,
    (error) => hasCode(error, "registry.unreachable"),
    async () => {
      let answer: Answer;
      try {
        const response = await fetch(url, { ...init, signal: AbortSignal.timeout(TIMEOUT_MS) });
        const body = await readBody(response.body, MAX_BODY_BYTES);
        if (!body) throw new Error("the answer is too large");
        answer = { status: response.status, headers: response.headers, body };
      } catch (error) {
        throw unreachable(messageOf(member(error, "cause") ?? error));
      }
      if (answer.status === 429 || answer.status >= 500) throw unreachable(`HTTP ${answer.status}`);
      return answer;
    },
  );
}

/** Requests to the distribution API, signed in to ECR with the caller's credentials and elsewhere anonymously. */
export class RegistryRequests {
  private readonly authorizations = new Map<string, string | undefined>();
  private readonly logins = new Shared<string | undefined>();

  constructor(private readonly settings: Settings) {}

  async request(method: "GET" | "HEAD", image: ImageName, path: string): Promise<Answer> {
    const url = new URL(`${originOf(image.registry)}/v2/${image.repository}/${path}`);
    const scope = `${image.registry}/${image.repository}`;
    const attempt = (): Promise<Answer> => {
      const authorization = this.authorizations.get(scope);
      return send(url, {
        method,
        headers: { accept: MANIFEST_TYPES.join(", "), ...(authorization ? { authorization } : {}) },
      });
    };
    const first = await attempt();
    // ECR answers 403 to a login that has expired.
    if (first.status !== 401 && first.status !== 403) return first;
    const challenge = first.headers.get("www-authenticate") ?? "";
    this.authorizations.set(scope, await this.logins.get(scope, () => this.login(image, challenge)));
    return attempt();
  }

  private async login({ registry, repository }: ImageName, challenge: string): Promise<string | undefined> {
    const region = ecrRegionOf(registry);
    if (region) {
      const { ECRClient, GetAuthorizationTokenCommand } = await import("@aws-sdk/client-ecr");
      const aws = await AwsSession.open(this.settings, region);
      const { authorizationData } = await aws.call("ecr:GetAuthorizationToken", () =>
        aws.client(ECRClient).send(new GetAuthorizationTokenCommand()),
      );
      return `Basic ${authorizationData?.[0]?.authorizationToken}`;
    }
    const parameter = (name: string): string | undefined =>
      new RegExp(`[ ,]${name}="([^"]*)"`, "i").exec(challenge)?.[1];
    const url = /^bearer /i.test(challenge) ? URL.parse(parameter("realm") ?? "") : null;
    if (!url || (url.protocol !== "https:" && !(isLoopback(registry) && isLoopback(url.host)))) return undefined;
    const service = parameter("service");
    if (service) url.searchParams.set("service", service);
    url.searchParams.set("scope", parameter("scope") ?? `repository:${repository}:pull`);
    const granted = jsonOf(await send(url, {}));
    const token = member(granted, "token") ?? member(granted, "access_token");
    return typeof token === "string" ? `Bearer ${token}` : undefined;
  }
}
