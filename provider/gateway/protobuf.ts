// The little of protobuf that routing needs. A full decoder would want Spark's schema, and each message whole.

export class MalformedMessage extends Error {}

export interface Field {
  readonly number: number;
  /** The content of a string or a nested message. Other fields have none. */
  readonly bytes?: Buffer;
}

const VARINT = 0;
const LENGTH_DELIMITED = 2;
const FIXED_WIDTHS: Readonly<Record<number, number>> = { 1: 8, 5: 4 };
const MAX_VARINT_BYTES = 10;

function varintAt(bytes: Buffer, start: number): { value: number; end: number } | undefined {
  let value = 0;
  for (let index = 0; index < MAX_VARINT_BYTES; index++) {
    const byte = bytes[start + index];
    if (byte === undefined) return undefined;
    value += (byte & 0x7f) * 2 ** (7 * index);
    if (byte < 0x80) return { value, end: start + index + 1 };
  }
  throw new MalformedMessage("a number is too long");
}

/** The top-level fields of a message, as far as they are whole: `message` may be only its beginning. */
export function* fieldsOf(message: Buffer): Generator<Field> {
  for (let tag = varintAt(message, 0); tag;) {
    const [number, type] = [Math.floor(tag.value / 8), tag.value % 8];
    let [start, end] = [tag.end, tag.end + (FIXED_WIDTHS[type] ?? 0)];
    if (type === VARINT || type === LENGTH_DELIMITED) {
      const next = varintAt(message, tag.end);
      if (!next) return;
      [start, end] = [next.end, next.end + (type === VARINT ? 0 : next.value)];
    }
    if (number === 0 || end === tag.end) throw new MalformedMessage("it is not protobuf");
    if (end > message.length) return;
    yield { number, bytes: type === LENGTH_DELIMITED ? message.subarray(start, end) : undefined };
    tag = varintAt(message, end);
  }
}

/** The content of the field at a path of field numbers. */
export function bytesAt(message: Buffer, number: number, ...deeper: number[]): Buffer | undefined {
  for (const field of fieldsOf(message)) {
    if (field.number !== number) continue;
    const [next, ...rest] = deeper;
    return next === undefined ? field.bytes : field.bytes && bytesAt(field.bytes, next, ...rest);
  }
  return undefined;
}

function varint(value: number): number[] {
  return value < 0x80 ? [value] : [(value & 0x7f) | 0x80, ...varint(value >>> 7)];
}

/** Encodes small whole numbers, strings and nested messages, keyed by field number. */
export function encode(fields: Readonly<Record<number, number | string | Buffer>>): Buffer {
  const parts = Object.entries(fields).flatMap(([number, value]) => {
    const tag = (type: number): number[] => varint(Number(number) * 8 + type);
    if (typeof value === "number") return Buffer.from([...tag(VARINT), ...varint(value)]);
    const text = Buffer.from(value);
    return [Buffer.from([...tag(LENGTH_DELIMITED), ...varint(text.length)]), text];
  });
  return Buffer.concat(parts);
}
