import { requireOk, runSql, settingsOf } from "../engine/commands";
import type { EngineSession } from "../engine/session";
import { isOk } from "../protocol/grpc";
import { headerAt, MalformedMessage, partAt } from "../protocol/protobuf";

/** The fields of a Relation. The last wraps a query together with the DataFrames that it names. */
const [COMMON, SORT, SQL, WITH_RELATIONS] = [1, 7, 10, 41];
const SQL_COMMAND = 5;

const ROUND_ROBIN = "datafusion.optimizer.enable_round_robin_repartition";

/** Which of its kinds a relation or a command is, and the message of that kind. */
function kindOf(message: Buffer, skipped?: number): { number: number; body: Buffer } | undefined {
  let field = headerAt(message, 0);
  if (field && field.number === skipped) field = headerAt(message, field.end);
  return field && { number: field.number, body: message.subarray(field.start ?? field.end, field.end) };
}

function sqlSorts(sql: Buffer | undefined): boolean {
  return /\b(order|sort|cluster)\b/i.test(sql?.toString() ?? "");
}

/** Only a first input can pass its order on, and every kind of relation that has one has it in field 1. */
function relationSorts(relation: Buffer | undefined): boolean {
  for (let kind = relation && kindOf(relation, COMMON); kind;) {
    if (kind.number === SORT || kind.number === WITH_RELATIONS) return true;
    const input = partAt(kind.body, 1);
    if (kind.number === SQL) return sqlSorts(input);
    kind = input && kindOf(input, COMMON);
  }
  return false;
}

/** Whether an ExecutePlanRequest, of which this may be only the start, may sort the rows that it gives or keeps. */
export function maySort(request: Buffer): boolean {
  try {
    const command = partAt(request, 3, 2);
    const kind = command && kindOf(command);
    if (!kind) return relationSorts(partAt(request, 3, 1));
    const first = partAt(kind.body, 1);
    return kind.number === SQL_COMMAND ? sqlSorts(first) || relationSorts(partAt(kind.body, 6)) : relationSorts(first);
  } catch (error) {
    // The inputs have ended in a name or in data.
    if (error instanceof MalformedMessage) return false;
    throw error;
  }
}

/**
 * Sail deals rows out to its threads even after a sort, so `orderBy(...).select(...)` comes out of order. The setting
 * that stops it costs speed, so it waits for the first sort. It then stays, since a view may hold that sort.
 */
export function disableRoundRobin(session: EngineSession): Promise<void> {
  return session.setUpOnce("disable round robin", async () => {
    if ((await settingsOf(session, [ROUND_ROBIN])).get(ROUND_ROBIN) === "true") return;
    const answer = await runSql(session, `SET ${ROUND_ROBIN}=false`);
    // If a lost worker is the cause, the session ends meanwhile, and answers the query with that.
    if (!isOk(answer.status)) await session.checkWorkers();
    requireOk(answer, "set the session up");
  });
}
