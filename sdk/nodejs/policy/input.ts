import { type Problem, SailError } from "../../../provider/model/errors";
import { childPath } from "../../../provider/model/json";

/** Pulumi's own error for a value that a preview does not know. */
class Unknown {
  constructor(readonly error: unknown) {}
}

/**
 * An input of a resource, at any depth. Pulumi ends a validator when it reads an unknown value, which would let one
 * new id hide every violation after it. Here an unknown value reads as absent, and `onUnknown` is told.
 */
export class Input {
  constructor(
    private readonly value: unknown,
    private readonly onUnknown: (error: unknown) => void = () => undefined,
    readonly path = "",
  ) {}

  /** True for an unknown value too. */
  get isGiven(): boolean {
    return this.value !== undefined && this.value !== null;
  }

  get isUnknown(): boolean {
    return this.value instanceof Unknown;
  }

  get text(): string | undefined {
    const value = this.read();
    return typeof value === "string" ? value : undefined;
  }

  get number(): number | undefined {
    const value = this.read();
    return typeof value === "number" ? value : undefined;
  }

  get items(): Input[] {
    const value = this.read();
    return Array.isArray(value) ? Array.from({ length: value.length }, (_item, index) => this.get(index)) : [];
  }

  get entries(): [string, Input][] {
    const value = this.read();
    const isMap = typeof value === "object" && value !== null && !Array.isArray(value);
    return isMap ? Object.keys(value).map((key) => [key, this.get(key)]) : [];
  }

  /** Every part of an unknown value is unknown. */
  get(key: string | number): Input {
    return new Input(this.member(key), this.onUnknown, childPath(this.path, key));
  }

  /** The same input, where being unknown is no news: an id, say. */
  quiet(): Input {
    return new Input(this.value, undefined, this.path);
  }

  /** Text that the parser refuses reads as absent, because the provider reports it. */
  parsed<T>(parse: (text: string) => T): T | undefined {
    const { text } = this;
    return text === undefined ? undefined : unlessRefused(() => parse(text));
  }

  violation(problem: string, fix: string): Problem {
    return { field: this.path, problem, fix };
  }

  private read(): unknown {
    if (!(this.value instanceof Unknown)) return this.value;
    this.onUnknown(this.value.error);
    return undefined;
  }

  private member(key: string | number): unknown {
    const { value } = this;
    if (value instanceof Unknown) return value;
    if (typeof value !== "object" || value === null || !Object.hasOwn(value, key)) return undefined;
    try {
      return Reflect.get(value, key);
    } catch (error) {
      return new Unknown(error);
    }
  }
}

export function unlessRefused<T>(parse: () => T): T | undefined {
  try {
    return parse();
  } catch (error) {
    if (error instanceof SailError) return undefined;
    throw error;
  }
}
