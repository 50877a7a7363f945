import { createServer, type IncomingMessage } from "node:http";
import type { Settings } from "../settings";
import { endToEnd, listen, LOOPBACK, type Reply, send, serve } from "../support/http";
import type { Traffic } from "../traffic";
import type { Eks } from "./eks";
import { IamDelay } from "./iam-delay";
import { type Moto, xmlText } from "./moto";
import { inPages } from "./paging";
import { AwsError, type AwsRequest, errorReply, readAwsRequest } from "./request";

export interface AwsFrontParts {
  moto: Moto;
  eks: Eks;
  traffic: Traffic;
  settings: Settings;
  /** Secret keys by access key id. The front adds those that STS and IAM hand out. */
  secretKeys: Map<string, string>;
}

/** Serves AWS_ENDPOINT_URL: logs each call, applies faults, and passes the rest to the EKS double or to moto. */
export async function startAwsFront({ moto, eks, traffic, settings, secretKeys }: AwsFrontParts): Promise<string> {
  const delay = new IamDelay(settings);

  async function forward({ method, headers }: IncomingMessage, { call: { path }, body, protocol }: AwsRequest) {
    const reply = await send(moto.url, { method, path, headers: endToEnd(headers) }, body);
    if (protocol === "query" && reply.body.includes("<SecretAccessKey>")) {
      const xml = reply.body.toString();
      secretKeys.set(xmlText(xml, "AccessKeyId"), xmlText(xml, "SecretAccessKey"));
    }
    return { ...reply, headers: endToEnd(reply.headers) };
  }

  async function answer(incoming: IncomingMessage, request: AwsRequest): Promise<Reply> {
    const { service, accessKeyId } = request.call;
    try {
      // moto lets anyone into a bucket, which would hide a pod that got no credentials.
      if (service === "s3" && !accessKeyId) throw new AwsError(403, "AccessDenied", "Access Denied");
      const toService = (each: AwsRequest) => {
        const toMoto = () => forward(incoming, each);
        return service === "eks" ? eks.answer(each, toMoto) : toMoto();
      };
      return await delay.answer(request, () => inPages(settings.pageSize, request, toService));
    } catch (error) {
      if (error instanceof AwsError) return errorReply(request, error);
      throw error;
    }
  }

  const server = createServer(
    serve(async (incoming, response) => {
      const request = await readAwsRequest(incoming);
      return traffic.pass(request.call, response, {
        perform: () => answer(incoming, request),
        deliver: (reply) => reply,
        refuse: (failure) => errorReply(request, failure),
      });
    }),
  );
  return `http://${LOOPBACK}:${await listen(server)}`;
}
