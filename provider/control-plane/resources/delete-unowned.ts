import { SailError } from "../../model/errors";
import type { Id } from "../../model/ids";
import { label, ownerInWords } from "../../resources/messages";
import { remove } from "../changes/remove";
import type { ClusterContext } from "../context";

/** Deletes a profile unless a Pulumi stack owns it. */
export async function deleteUnowned(context: ClusterContext, id: Id<"profile">): Promise<void> {
  const record = (await context.store.resources().get(id))?.value;
  if (record?.owner) {
    const problem = `${label(record)} belongs to ${ownerInWords(record)}.`;
    throw new SailError("workload_config.claimed", { problem, fix: "Remove it from that program." });
  }
  // With the claim, a profile that a stack adopts in the meantime is left alone.
  await remove(context, id, record?.claim);
}
