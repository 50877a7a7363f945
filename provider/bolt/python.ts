// How Python sees the values in bolt's files. A whole number is a bigint here, and a float a number.
import { isObject } from "../model/json";
import { isEmpty, type YamlNode } from "../yaml/tree";

/** A value as PyYAML types it, by YAML 1.1: `no` is false, `010` is 8 and `1.10` is 1.1. */
export function pythonValue(node: YamlNode | undefined): unknown {
  if (!node || isEmpty(node)) return null;
  if (node.type === "list") return node.items.map(pythonValue);
  if (node.type === "map")
    return Object.fromEntries([...node.entries].map(([key, { value }]) => [key, pythonValue(value)]));
  const { text, isPlain } = node;
  if (!isPlain) return text;
  if (/^(yes|Yes|YES|true|True|TRUE|on|On|ON)$/.test(text)) return true;
  if (/^(no|No|NO|false|False|FALSE|off|Off|OFF)$/.test(text)) return false;
  const digits = text.replace(/^[-+]|_/g, "");
  const sign = text.startsWith("-") ? -1n : 1n;
  if (/^[-+]?0[0-7_]+$/.test(text)) return sign * BigInt(`0o${digits}`);
  if (/^[-+]?(0|[1-9][\d_]*|0b_*[01][01_]*|0x_*[\da-fA-F][\da-fA-F_]*)$/.test(text)) return sign * BigInt(digits);
  if (/^([-+]?\d[\d_]*\.[\d_]*|\.\d[\d_]*)([eE][-+]\d+)?$/.test(text)) return Number(sign) * Number(digits);
  return text;
}

export function isTruthy(value: unknown): boolean {
  if (Array.isArray(value)) return value.length > 0;
  if (isObject(value) && !(value instanceof Date)) return Object.keys(value).length > 0;
  return Boolean(value) || Number.isNaN(value);
}

function floatText(value: number): string {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? "nan" : value > 0 ? "inf" : "-inf";
  const size = Math.abs(value);
  if (size >= 1e16 || (size > 0 && size < 1e-4)) return value.toExponential().replace(/e([-+])(\d)$/, "e$10$2");
  return Object.is(value, -0) ? "-0.0" : Number.isInteger(value) ? `${value}.0` : String(value);
}

function repr(value: unknown): string {
  if (typeof value !== "string") return str(value);
  const escaped = JSON.stringify(value).slice(1, -1).replaceAll('\\"', '"');
  return value.includes("'") && !value.includes('"') ? `"${escaped}"` : `'${escaped.replaceAll("'", "\\'")}'`;
}

/** Python's `str`. */
export function str(value: unknown): string {
  if (typeof value === "string") return value;
  if (typeof value === "bigint") return value.toString();
  if (typeof value === "number") return floatText(value);
  if (typeof value === "boolean") return value ? "True" : "False";
  if (value instanceof Date) {
    const text = value.toISOString().replace("T", " ").replace("Z", "+00:00");
    return text.replace(/\.\d{3}/, (fraction) => (fraction === ".000" ? "" : `${fraction}000`));
  }
  if (Array.isArray(value)) return `[${value.map(repr).join(", ")}]`;
  if (!isObject(value)) return "None";
  return `{${Object.entries(value)
    .map(([key, item]) => `${repr(key)}: ${repr(item)}`)
    .join(", ")}}`;
}
