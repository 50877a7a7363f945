import { durationSeconds } from "../durations";
import type { ResourceRecord } from "../records";
import { hasRunner, type RuntimeRecord } from "../runtimes/record";

/** How long a driver or a worker may take to get a node, pull its image and install its libraries. */
export const LAUNCH_TIMEOUT_SECONDS = 30 * 60;

/**
 * Sail runs all the tasks of a shuffle at once, and fails a query that has more of them than the workers have slots.
 * A slot reserves nothing, so there are plenty.
 */
const MIN_TASK_SLOTS = 1024;
const SLOTS_PER_PARTITION = 8;

/** Sail's settings that a profile's `env` may override. */
export function tunableSettings(runtime: RuntimeRecord, profile: ResourceRecord<"profile">): Record<string, string> {
  const { worker } = runtime.size;
  if (!worker) return {};
  // Left alone, Sail splits the work by the driver's cores, which on EKS say nothing of the workers'.
  const parallelism = worker.instance && worker.instance.vcpus * worker.maxNodes;
  const { idleTimeout, closeDelay } = profile.spec;
  const idleSeconds = Math.max(
    durationSeconds(idleTimeout) + durationSeconds(closeDelay),
    ...runtime.sessions.map(({ idleMs }) => idleMs / 1000),
    // A runner's sessions are warm for as long as its runtime lasts.
    hasRunner(runtime) ? Math.ceil((runtime.expiresAt - runtime.createdAt) / 1000) : 0,
  );
  return {
    ...(parallelism && { SAIL_EXECUTION__DEFAULT_PARALLELISM: String(parallelism) }),
    SAIL_CLUSTER__WORKER_TASK_SLOTS: String(Math.max(MIN_TASK_SLOTS, (parallelism ?? 0) * SLOTS_PER_PARTITION)),
    // Sail brings back only as many workers as it needs slots, which is one. So they stay while the session is warm.
    SAIL_CLUSTER__WORKER_MAX_IDLE_TIME_SECS: String(Math.max(60, idleSeconds)),
    SAIL_CLUSTER__WORKER_LAUNCH_TIMEOUT_SECS: String(LAUNCH_TIMEOUT_SECONDS),
    SAIL_CLUSTER__TASK_LAUNCH_TIMEOUT_SECS: String(LAUNCH_TIMEOUT_SECONDS),
  };
}

/** Sail's settings that follow from the profile's other inputs. */
export function fixedSettings({ size, createdAt, expiresAt }: RuntimeRecord): Record<string, string> {
  return {
    // The gateway ends sessions. Sail's own timer ignores open calls, so it is set beyond the runtime's life.
    SAIL_SPARK__SESSION_TIMEOUT_SECS: String(Math.ceil((expiresAt - createdAt) / 1000) + 3600),
    ...(size.worker && {
      SAIL_CLUSTER__WORKER_INITIAL_COUNT: String(size.worker.maxNodes),
      SAIL_CLUSTER__WORKER_MAX_COUNT: String(size.worker.maxNodes),
    }),
  };
}
