export const MIB = 2 ** 20;

const QUANTITY = /^\+?(\d+\.?\d*|\.\d+)(?:([KMGTPE])i|([numkMGTPE])|[eE]([+-]?\d+))?$/;
const EXPONENTS: Readonly<Record<string, number>> = { n: -9, u: -6, m: -3, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };

/** A Kubernetes quantity such as `250m` or `1.5Gi`, in cores or bytes. `undefined` if it is not one. */
export function parseQuantity(text: string): number | undefined {
  const [, number, binary, decimal, exponent] = QUANTITY.exec(text) ?? [];
  if (number === undefined) return undefined;
  if (binary) return Number(number) * 1024 ** ("KMGTPE".indexOf(binary) + 1);
  return Number(`${number}e${decimal ? EXPONENTS[decimal] : (exponent ?? 0)}`);
}

/** CPU in thousandths of a core, and memory in MiB. */
export interface Amount {
  readonly milliCpu: number;
  readonly memoryMiB: number;
}

export function sum(...amounts: Amount[]): Amount {
  return {
    milliCpu: amounts.reduce((total, { milliCpu }) => total + milliCpu, 0),
    memoryMiB: amounts.reduce((total, { memoryMiB }) => total + memoryMiB, 0),
  };
}

export function largest(...amounts: Amount[]): Amount {
  return {
    milliCpu: Math.max(...amounts.map(({ milliCpu }) => milliCpu)),
    memoryMiB: Math.max(...amounts.map(({ memoryMiB }) => memoryMiB)),
  };
}

export function less(amount: Amount, taken: Amount): Amount {
  return {
    milliCpu: Math.floor(amount.milliCpu - taken.milliCpu),
    memoryMiB: Math.floor(amount.memoryMiB - taken.memoryMiB),
  };
}

export function asRequests({ milliCpu, memoryMiB }: Amount): { cpu: string; memory: string } {
  return { cpu: `${milliCpu}m`, memory: `${memoryMiB}Mi` };
}
