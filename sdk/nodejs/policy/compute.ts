import { durationSeconds } from "../../../provider/model/durations";
import { quote } from "../../../provider/model/errors";
import type { Input } from "./input";
import { definePolicy, listed, listSetting, matches, profilesAndOverrides, profilesOf, type Setting } from "./policy";
import { vcpusOf } from "./vcpus";

const COMMON_FAMILIES = ["c", "m", "r"].flatMap((kind) => [5, 6, 7, 8, 9].map((generation) => `${kind}${generation}*`));

export const instanceFamilies = definePolicy<{ families: string[] }>({
  name: "sail-instance-families",
  description: "Drivers and workers use the allowed instance families.",
  settings: { families: listSetting("The allowed families, such as r8g or m7*.", COMMON_FAMILIES) },
  *check(subject, { families }) {
    for (const profile of profilesOf(subject)) {
      for (const type of ["driver", "worker"].map((role) => profile.get(role).get("instanceType"))) {
        const family = type.text?.split(".")[0];
        if (family === undefined || matches(family, families)) continue;
        yield type.violation(`The family ${quote(family)} is not allowed.`, `Choose from: ${listed(families)}.`);
      }
    }
  },
});

/** What is unknown counts as the least that it can be, so a profile that is too large already is refused at once. */
function worstCase(profile: Input): { total: number; sum: string } {
  const count = (input: Input): number => input.number ?? 1;
  const vcpus = (role: string): number => profile.get(role).get("instanceType").parsed(vcpusOf) ?? 1;
  const [runtimes, driver] = [count(profile.get("maxRuntimes")), vcpus("driver")];
  if (!profile.get("worker").isGiven) return { total: runtimes * driver, sum: `${runtimes} runtimes × ${driver}` };
  const sessions = count(profile.get("endpointLimit"));
  const [nodes, worker] = [count(profile.get("worker").get("maxNodes")), vcpus("worker")];
  return {
    total: runtimes * (driver + sessions * nodes * worker),
    sum: `${runtimes} runtimes × (${driver} for the driver + ${sessions} sessions × ${nodes} workers × ${worker})`,
  };
}

export const maxVcpus = definePolicy<{ max: number }>({
  name: "sail-max-vcpus",
  description: "A profile stays under a ceiling of vCPUs, even with all its runtimes, sessions and workers in use.",
  settings: { max: { description: "The ceiling for each profile.", type: "integer", minimum: 1, default: 1024 } },
  *check(subject, { max }) {
    for (const profile of profilesOf(subject)) {
      const { total, sum } = worstCase(profile);
      if (total <= max) continue;
      yield profile
        .get("maxRuntimes")
        .violation(
          `The profile can reach ${total} vCPUs, and the ceiling is ${max}: ${sum}.`,
          "Lower maxRuntimes, endpointLimit or worker.maxNodes, or choose smaller instances.",
        );
    }
  },
});

function durationSetting(description: string, initial: string): Setting {
  const pattern = "^([0-9]{1,9}d)?([0-9]{1,9}h)?([0-9]{1,9}m)?([0-9]{1,9}s)?$";
  return { description, type: "string", minLength: 2, pattern, default: initial };
}

const DURATIONS = ["idleTimeout", "closeDelay", "maxDuration"] as const;

export const boundedLifetimes = definePolicy<
  Record<(typeof DURATIONS)[number], string> & { automaticRestarts: number }
>({
  name: "sail-bounded-lifetimes",
  description: "Idle time, duration and restarts are bounded.",
  settings: {
    idleTimeout: durationSetting("The longest idleTimeout.", "2h"),
    closeDelay: durationSetting("The longest closeDelay.", "30m"),
    maxDuration: durationSetting("The longest maxDuration.", "24h"),
    automaticRestarts: { description: "The most automaticRestarts.", type: "integer", minimum: 0, default: 5 },
  },
  *check(subject, limits) {
    for (const holder of profilesAndOverrides(subject)) {
      for (const key of DURATIONS) {
        const input = holder.get(key);
        if ((input.parsed(durationSeconds) ?? 0) <= durationSeconds(limits[key])) continue;
        yield input.violation(`${quote(input.text)} is too long.`, `Give at most ${quote(limits[key])}.`);
      }
      const restarts = holder.get("automaticRestarts");
      const count = restarts.number ?? 0;
      if (count >= 0 && count <= limits.automaticRestarts) continue;
      yield restarts.violation(
        count < 0 ? `${count} restarts without limit.` : `${count} is too many.`,
        `Give 0 to ${limits.automaticRestarts}.`,
      );
    }
  },
});
