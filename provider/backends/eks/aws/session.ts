import { GetCallerIdentityCommand, STSClient, type STSClientConfig } from "@aws-sdk/client-sts";
import { durationSeconds } from "../../../model/durations";
import { messageOf, SailError } from "../../../model/errors";
import { member } from "../../../model/json";
import type { AwsSettings, Settings } from "../../../model/settings";
import { Remembered, retry } from "../../../io/waiting";
import { IDLE_CONNECTION_MS } from "../http";
import { tagList } from "./tags";

type Credentials = STSClientConfig["credentials"];

const CLIENT_LIMITS = {
  maxAttempts: 8,
  requestHandler: {
    connectionTimeout: 10_000,
    requestTimeout: 30_000,
    throwOnRequestTimeout: true,
    httpAgent: { timeout: IDLE_CONNECTION_MS },
    httpsAgent: { timeout: IDLE_CONNECTION_MS },
  },
};

const EXPIRED = /^(ExpiredToken(Exception)?|RequestExpired|TokenRefreshRequired)$/;
const NO_CREDENTIALS =
  /^(CredentialsProviderError|InvalidClientTokenId|UnrecognizedClientException|AuthFailure|SignatureDoesNotMatch)$/;
const DENIED = /^(AccessDenied(Exception)?|UnauthorizedOperation|Forbidden)$/;
const THROTTLED = /^(Throttling(Exception)?|RequestLimitExceeded|TooManyRequestsException|SlowDown)$/;
/** How IAM, Glue and S3 say that another write to the same object is under way. The SDK does not retry these. */
const BUSY = ["ConcurrentModification", "ConcurrentModificationException", "OperationAborted"];

/** A call to AWS that failed. `reason` is the service's own name for the error. */
export class AwsError extends SailError {
  readonly reason: string;
  readonly status: number | undefined;

  constructor(action: string, cause: unknown) {
    const status = member(member(cause, "$metadata"), "httpStatusCode") as number | undefined;
    const reason = cause instanceof Error ? ((member(cause, "Code") as string | undefined) ?? cause.name) : "Error";
    const [code, fix] = adviceFor(reason, status);
    const detail = messageOf(cause).split("\n")[0]?.replace(/\.$/, "");
    super(code, { problem: `AWS: ${action} failed with ${reason}: ${detail}.`, fix });
    this.reason = reason;
    this.status = status;
  }
}

function adviceFor(reason: string, status: number | undefined): [code: string, fix: string] {
  if (EXPIRED.test(reason) || NO_CREDENTIALS.test(reason)) {
    return ["aws.credentials", "Sign in to AWS again, or set the stack's aws:profile."];
  }
  if (DENIED.test(reason) || status === 403)
    return ["aws.denied", "Grant the IAM rights that docs/reference/rights.md lists."];
  if (THROTTLED.test(reason)) return ["aws.throttled", "Try again, with a lower `pulumi up --parallel`."];
  if (status === undefined) return ["aws.unreachable", "Check that this machine can reach AWS."];
  return ["aws.failed", status >= 500 || BUSY.includes(reason) ? "Try again." : "Correct what it names."];
}

/** The answer to a HEAD has no body that could say so. */
function mayHaveExpired({ reason, status }: AwsError): boolean {
  return EXPIRED.test(reason) || (status === 400 && /^(Unknown|BadRequest|400)$/.test(reason));
}

export function hasReason(error: unknown, ...reasons: string[]): error is AwsError {
  return error instanceof AwsError && reasons.includes(error.reason);
}

/** `undefined` if AWS answers with this one reason. No other failure counts as absence. */
export async function unless<T>(reason: string, call: Promise<T>): Promise<T | undefined> {
  try {
    return await call;
  } catch (error) {
    if (hasReason(error, reason)) return undefined;
    throw error;
  }
}

/** Repeats a call that fails only because a recent write to IAM has not yet propagated, for about a minute. */
export function whilePropagating<T>(reasons: string[], call: () => Promise<T>): Promise<T> {
  return retry({ attempts: 12, firstMs: 250, maxMs: 10_000 }, (error) => hasReason(error, ...reasons), call);
}

async function credentialsFrom(aws: AwsSettings, region: string): Promise<Credentials> {
  const { accessKey, secretKey, token, profile, assumeRoles = [] } = aws;
  let credentials: Credentials =
    accessKey && secretKey ? { accessKeyId: accessKey, secretAccessKey: secretKey, sessionToken: token } : undefined;
  for (const role of assumeRoles) {
    const { fromNodeProviderChain, fromTemporaryCredentials } = await import("@aws-sdk/credential-providers");
    const clientConfig = { region, ...CLIENT_LIMITS };
    credentials = fromTemporaryCredentials({
      masterCredentials: credentials ?? fromNodeProviderChain({ profile, clientConfig }),
      clientConfig,
      params: {
        RoleArn: role.roleArn,
        RoleSessionName: role.sessionName ?? "pulumi-sail",
        ExternalId: role.externalId,
        DurationSeconds: role.duration === undefined ? undefined : durationSeconds(role.duration),
        Policy: role.policy,
        PolicyArns: role.policyArns?.map((arn) => ({ arn })),
        SourceIdentity: role.sourceIdentity,
        Tags: role.tags && tagList(role.tags),
        TransitiveTagKeys: role.transitiveTagKeys && [...role.transitiveTagKeys],
      },
    });
  }
  return credentials;
}

/** One caller's credentials and clients for one region. */
export class AwsSession {
  private readonly clients = new Map<unknown, unknown>();
  private readonly identity = new Remembered<string>();

  private constructor(
    readonly region: string,
    readonly settings: Settings,
    readonly sts: STSClient,
  ) {}

  private static readonly sessions = new WeakMap<Settings, Remembered<AwsSession>>();

  static open(settings: Settings, region: string): Promise<AwsSession> {
    const regions = AwsSession.sessions.get(settings) ?? new Remembered<AwsSession>();
    AwsSession.sessions.set(settings, regions);
    return regions.get(region, async () => {
      const credentials = await credentialsFrom(settings.aws, region);
      const sts = new STSClient({ region, profile: settings.aws.profile, credentials, ...CLIENT_LIMITS });
      return new AwsSession(region, settings, sts);
    });
  }

  /** The one client of a service. All share the credentials of the STS client, which renews them. */
  client<C>(Client: new (config: object) => C, options: object = {}): C {
    const { region, settings, sts } = this;
    const config = { region, profile: settings.aws.profile, credentials: sts.config.credentials, ...CLIENT_LIMITS };
    if (!this.clients.has(Client)) this.clients.set(Client, new Client({ ...config, ...options }));
    return this.clients.get(Client) as C;
  }

  /** Makes a call, which the SDK retries, and names it in any error. `action` is its IAM name. */
  async call<T>(action: string, send: () => Promise<T>): Promise<T> {
    const attempt = (): Promise<T> =>
      whilePropagating(BUSY, () =>
        send().catch((error: unknown) => {
          throw error instanceof SailError ? error : new AwsError(action, error);
        }),
      );
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof AwsError && mayHaveExpired(error))) throw error;
      await this.sts.config.credentials({ forceRefresh: true }).catch(() => undefined);
      return attempt();
    }
  }

  account(): Promise<string> {
    return this.identity.get("account", async () => {
      const { Account } = await this.call("sts:GetCallerIdentity", () => this.sts.send(new GetCallerIdentityCommand()));
      return Account ?? "";
    });
  }
}
