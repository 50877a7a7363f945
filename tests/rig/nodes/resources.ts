import type { V1Container, V1PodSpec } from "@kubernetes/client-node";

/** CPU in thousandths, memory and storage in bytes. */
export type Resources = Record<string, number>;

export const MIB = 2 ** 20;
export const GIB = 2 ** 30;

export function quantity(text: string | number = 0): number {
  const [, number, unit = "", binary] = /^(.*?)(?:([mkKMGTP])(i)?)?$/.exec(String(text)) ?? [];
  if (unit === "m") return Number(number) / 1000;
  return Number(number) * (binary ? 1024 : 1000) ** (unit ? "KMGTP".indexOf(unit.toUpperCase()) + 1 : 0);
}

function combine(lists: Resources[], operation: (a: number, b: number) => number): Resources {
  const names = new Set(lists.flatMap(Object.keys));
  return Object.fromEntries(
    [...names].map((name) => [name, lists.map((list) => list[name] ?? 0).reduce((a, b) => operation(a, b))]),
  );
}

export const sum = (...lists: Resources[]) => combine(lists, (a, b) => a + b);
export const minus = (...lists: Resources[]) => combine(lists, (a, b) => a - b);

export function fits(wanted: Resources, available: Resources): boolean {
  return Object.entries(wanted).every(([name, amount]) => amount <= (available[name] ?? 0));
}

export function fromQuantities(quantities: Record<string, string> = {}): Resources {
  return Object.fromEntries(
    Object.entries(quantities).map(([name, text]) => [name, Math.round(quantity(text) * (name === "cpu" ? 1000 : 1))]),
  );
}

export function toQuantities(resources: Resources): Record<string, string> {
  const format = (name: string, amount: number) => {
    if (name === "cpu") return `${amount}m`;
    return amount % MIB === 0 ? `${amount / MIB}Mi` : String(amount);
  };
  return Object.fromEntries(Object.entries(resources).map(([name, amount]) => [name, format(name, amount)]));
}

export const isSidecar = (container: V1Container) => container.restartPolicy === "Always";

/** Init containers run one at a time, so the largest counts, and only if it is above the rest together. */
export function requestsOf({ containers, initContainers = [] }: V1PodSpec): Resources {
  const requests = (container: V1Container) => fromQuantities(container.resources?.requests);
  const together = sum({ pods: 1 }, ...[...containers, ...initContainers.filter(isSidecar)].map(requests));
  return combine([together, ...initContainers.map(requests)], Math.max);
}
