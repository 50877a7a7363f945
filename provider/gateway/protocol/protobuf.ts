// The little of protobuf that routing needs. A full decoder would want Spark's schema, and each message whole.

export class MalformedMessage extends Error {}

export interface Field {
  readonly number: number;
  readonly integer?: number;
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

export interface FieldHeader {
  readonly number: number;
  /** The value of a whole number or an enum. */
  readonly integer?: number;
  /** Where the content of a string or a nested message starts. Other fields have none. */
  readonly start?: number;
  /** May lie beyond the bytes at hand. */
  readonly end: number;
}

/** What the field at `offset` is, and where it ends. `undefined` if the bytes end before they say. */
export function headerAt(bytes: Buffer, offset: number): FieldHeader | undefined {
  const tag = varintAt(bytes, offset);
  if (!tag) return undefined;
  const [number, type] = [Math.floor(tag.value / 8), tag.value % 8];
  const width = FIXED_WIDTHS[type];
  if (number === 0 || !(width || type === VARINT || type === LENGTH_DELIMITED)) {
    throw new MalformedMessage("it is not protobuf");
  }
  if (width) return { number, end: tag.end + width };
  const next = varintAt(bytes, tag.end);
  if (!next) return undefined;
  return type === VARINT
    ? { number, integer: next.value, end: next.end }
    : { number, start: next.end, end: next.end + next.value };
}

/** The top-level fields of a message, as far as they are whole: `message` may be only its beginning. */
export function* fieldsOf(message: Buffer): Generator<Field> {
  for (let field = headerAt(message, 0); field && field.end <= message.length; field = headerAt(message, field.end)) {
    const { number, integer, start, end } = field;
    yield { number, integer, bytes: start === undefined ? undefined : message.subarray(start, end) };
  }
}

/** Where the content of the field at a path of field numbers lies. `message` may end before that content does. */
export function spanAt(message: Buffer, ...path: number[]): { start: number; end: number } | undefined {
  let span = { start: 0, end: Infinity };
  for (const number of path) {
    const within = message.subarray(0, span.end);
    let field = headerAt(within, span.start);
    while (field && field.number !== number) field = headerAt(within, field.end);
    if (field?.start === undefined) return undefined;
    span = { start: field.start, end: field.end };
  }
  return span;
}

/** The content of the field at a path of field numbers. */
export function bytesAt(message: Buffer, ...path: number[]): Buffer | undefined {
  const span = spanAt(message, ...path);
  return span && span.end <= message.length ? message.subarray(span.start, span.end) : undefined;
}

/** As much of a field's content as `message` has. */
export function partAt(message: Buffer, ...path: number[]): Buffer | undefined {
  const span = spanAt(message, ...path);
  return span && message.subarray(span.start, span.end);
}

/** The contents of a repeated field. */
export function allAt(message: Buffer, number: number): Buffer[] {
  return [...fieldsOf(message)].flatMap((field) => (field.number === number && field.bytes ? [field.bytes] : []));
}

/** A key and its value: an entry of a map, or a Spark setting. */
export function pairOf(entry: Buffer): [string, string] {
  return [bytesAt(entry, 1)?.toString() ?? "", bytesAt(entry, 2)?.toString() ?? ""];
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

/** What comes before a content of `length` bytes, to put it at a path of field numbers. */
export function prefixFor(path: readonly number[], length: number): Buffer {
  const wrap = (inner: number[], number: number): number[] => [
    ...varint(number * 8 + LENGTH_DELIMITED),
    ...varint(inner.length + length),
    ...inner,
  ];
  return Buffer.from(path.reduceRight(wrap, []));
}

/** A message that has only this content, at a path of field numbers. */
export function nested(path: readonly number[], content: string | Buffer): Buffer {
  return Buffer.concat([prefixFor(path, Buffer.byteLength(content)), Buffer.from(content)]);
}
