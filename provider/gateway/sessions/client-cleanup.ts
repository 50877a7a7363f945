import { encode } from "../protocol/protobuf";
import type { RequestHead } from "../protocol/request";

/** `operation.get` */
const CONFIG_GET = [3, 2] as const;
/** `plan.command.ml_command` */
const ML_COMMAND = [3, 2, 17] as const;

const PLAN_COMPRESSION_KEYS = Buffer.concat(
  ["threshold", "defaultAlgorithm"].map((name) => encode({ 1: `spark.connect.session.planCompression.${name}` })),
);

/**
 * As it exits, PySpark asks how to compress plans and clears its ML cache, even if it never did anything else.
 * Neither call is worth launching a node for, and PySpark ignores the failure of both: it then sends plans as they are.
 */
export async function isClientCleanup(head: RequestHead): Promise<boolean> {
  if (head.method === "Config") return (await head.read(...CONFIG_GET))?.equals(PLAN_COMPRESSION_KEYS) ?? false;
  return head.method === "ExecutePlan" && (await head.read(...ML_COMMAND)) !== undefined;
}
