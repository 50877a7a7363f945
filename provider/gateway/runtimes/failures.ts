import type { Failure } from "../../backends/launcher";
import { messageOf, SailError } from "../../model/errors";
import { type LaunchPlan, redact } from "../../model/runtimes/launch-plan";
import type { StopReason } from "../../model/runtimes/record";

const MAX_OUTPUT_CHARACTERS = 1500;

export function startFailure(error: unknown): Failure {
  if (error instanceof SailError) {
    const { code, field, problem, fix } = error;
    return { code, field, problem, fix };
  }
  return { code: "runtime.start_failed", problem: `${messageOf(error)}.`, fix: "The gateway's log may say more." };
}

/** A failure as it may be stored and shown. With no plan to tell what is secret, the output is left out. */
export function stopReasonFor({ output, ...failure }: Failure, plan: LaunchPlan | undefined): StopReason {
  if (!plan) return failure;
  const hidden = { secrets: [...plan.secrets, ...plan.sealed] };
  // An installer that explains its failure ends its output with that same explanation.
  const isTold = failure.fix !== "" && output?.includes(failure.fix);
  const words = isTold ? "" : redact(output ?? "", hidden).trim();
  const tail = words.length > MAX_OUTPUT_CHARACTERS ? `...${words.slice(-MAX_OUTPUT_CHARACTERS)}` : words;
  return { ...failure, problem: `${redact(failure.problem, hidden)}${tail && ` Its last output:\n${tail}\n`}` };
}
