import { SailError } from "../../model/errors";
import type { Reply } from "../protocol/grpc";
import { fieldsOf } from "../protocol/protobuf";
import type { Query } from "./query";

/** The fields of an InterruptRequest, and the values of the first. */
const [TYPE, TAG, OPERATION_ID] = [4, 5, 6];
const [ALL, BY_TAG, BY_ID] = [1, 2, 3];

type Interrupt = (query: Query) => boolean;

function interruptIn(message: Buffer): Interrupt {
  const fields = new Map([...fieldsOf(message)].map((field) => [field.number, field]));
  const [type, tag, id] = [fields.get(TYPE)?.integer, fields.get(TAG)?.bytes, fields.get(OPERATION_ID)?.bytes];
  return (query) =>
    type === ALL ||
    (type === BY_TAG && query.tags.includes(String(tag))) ||
    (type === BY_ID && query.id === String(id));
}

/** It starts as Spark's does, which is what programs look for. */
export function cancelled(): SailError {
  return new SailError("query.cancelled", { problem: "[OPERATION_CANCELED] The query was interrupted.", fix: "" });
}

interface Held {
  readonly reply: Reply;
  readonly sessionId: string;
  /** Those that have come for its session since. A large query's id and tags are read only as it is sent on. */
  readonly interrupts: Interrupt[];
}

/** The queries that wait for a runtime or for workers. Sail does not know them yet, so it cannot interrupt them. */
export class HeldQueries {
  private readonly held = new Map<Query, Held>();

  hold(query: Query, sessionId: string, reply: Reply): void {
    if (!reply.isOpen) return;
    this.held.set(query, { reply, sessionId, interrupts: [] });
    reply.stream.once("close", () => this.held.delete(query));
  }

  /** For a query that is about to reach the engine. Throws if it has been interrupted. */
  dispatch(query: Query): void {
    const interrupts = this.held.get(query)?.interrupts ?? [];
    this.held.delete(query);
    if (interrupts.some((isMeant) => isMeant(query))) throw cancelled();
  }

  /** Ends the queries that an InterruptRequest means, and returns their ids. */
  interrupt(sessionId: string, message: Buffer): string[] {
    const isMeant = interruptIn(message);
    return [...this.held].flatMap(([query, held]) => {
      if (held.sessionId !== sessionId || !held.reply.isOpen) return [];
      held.interrupts.push(isMeant);
      if (!isMeant(query)) return [];
      held.reply.fail(cancelled());
      return query.id ?? [];
    });
  }
}
