import { notFound } from "../resources/messages";
import { requireResource } from "../control-plane/records/lookup";
import { connect, type ConnectOptions, type OpenAddress } from "../control-plane/sessions/address";
import { SailError } from "../model/errors";
import { grantsOf } from "../model/aws/grants";
import { formatId, sibling } from "../model/ids";
import { factsOf, type ProfileFacts } from "../model/job-outputs/format";
import type { Resource } from "../model/records";
import { type CommonFlags, findNamed, openPlace } from "./place";

export interface LiveProfile {
  readonly facts: ProfileFacts;
  open(options: ConnectOptions & { direct: boolean }): Promise<OpenAddress>;
}

/** A profile as its cluster has it now. */
export async function liveProfile(name: string, flags: CommonFlags): Promise<LiveProfile> {
  const place = await openPlace(flags).catch((error: unknown) => {
    if (!(error instanceof SailError) || error.code !== "cli.no_stack") throw error;
    throw new SailError("cli.no_stack", {
      problem: error.problem,
      fix: `${error.fix} Or give saved outputs with --outputs.`,
    });
  });
  const id = await findNamed(place, "profile", name);
  const record = (await place.context.store.resources<"profile">().get(id))?.value;
  if (!record) throw notFound(id);
  const granted = grantsOf((await requireResource(place.context, id, record)) as Resource<"profile">).map(
    ({ target, access }) => ({
      id: formatId(sibling(id, "target", target.key)),
      name: target.spec.name,
      uri: target.spec.uri,
      access: [...access],
    }),
  );
  return {
    facts: factsOf(formatId(id), { ...record.spec, clusterId: formatId(place.cluster) }, granted),
    open: (options) => connect(place.context, id, options),
  };
}
