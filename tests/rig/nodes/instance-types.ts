import { type Moto, xmlText } from "../aws/moto";
import { GIB, MIB, minus, type Resources } from "./resources";

export interface InstanceType {
  name: string;
  architecture: string;
  cpus: number;
  memoryMiB: number;
  maxPods: number;
}

/** EC2's own figures, which moto ships. */
export class InstanceTypes {
  private readonly known = new Map<string, InstanceType | undefined>();

  constructor(private readonly moto: Moto) {}

  async find(name: string): Promise<InstanceType | undefined> {
    if (!this.known.has(name)) this.known.set(name, await this.describe(name));
    return this.known.get(name);
  }

  private async describe(name: string): Promise<InstanceType | undefined> {
    const xml = await this.moto.query("ec2", { Action: "DescribeInstanceTypes", "InstanceType.1": name });
    const number = (element: string) => Number(xmlText(xml, element));
    if (!number("defaultVCpus")) return undefined;
    return {
      name,
      architecture: xmlText(xml, "supportedArchitectures").includes("arm64") ? "arm64" : "amd64",
      cpus: number("defaultVCpus"),
      memoryMiB: Number(xmlText(xmlText(xml, "memoryInfo"), "sizeInMiB")),
      maxPods: number("maximumNetworkInterfaces") * (number("ipv4AddressesPerInterface") - 1) + 2,
    };
  }
}

const VM_MEMORY_OVERHEAD = 0.075;
const GRAVITON_RESERVED_MIB = 64;

/** What Karpenter expects an AL2023 node to have, and to leave for pods. */
export function sizeOf(type: InstanceType, diskBytes = 20 * GIB, pods = type.maxPods) {
  const visibleMiB = type.memoryMiB - (type.architecture === "arm64" ? GRAVITON_RESERVED_MIB : 0);
  const memory = (visibleMiB - Math.ceil(visibleMiB * VM_MEMORY_OVERHEAD)) * MIB;
  const capacity: Resources = { cpu: type.cpus * 1000, memory, "ephemeral-storage": diskBytes, pods };
  const kubeReserved = { cpu: reservedCpu(type.cpus), memory: (11 * pods + 255) * MIB, "ephemeral-storage": GIB };
  const evictionThreshold = { memory: 100 * MIB, "ephemeral-storage": Math.ceil(diskBytes / 10) };
  return { capacity, allocatable: minus(capacity, kubeReserved, evictionThreshold) };
}

/** 6% of the first core, 1% of the second, 0.5% of the next two and 0.25% of the rest. */
function reservedCpu(cpus: number): number {
  const perCore = Array.from({ length: cpus }, (_, index) => [60, 10, 5, 5][index] ?? 2.5);
  return Math.floor(perCore.reduce((a, b) => a + b));
}
