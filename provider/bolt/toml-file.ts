import { parse, stringify, TomlError } from "smol-toml";
import { SailError } from "../model/errors";
import { isObject, member } from "../model/json";
import { withLocation } from "../model/text-files";

/** A table's header, or a key with its value. */
interface Statement {
  readonly isHeader: boolean;
  /** From the root of the file. */
  readonly path: readonly string[];
  /** How much of the path the header above it gives. */
  readonly depth: number;
  readonly line: number;
  readonly start: number;
  readonly valueStart: number;
  /** Before any comment on its last line. */
  readonly end: number;
}

/** A string of any of the four kinds, a comment, or one character that is not blank. */
const TOKEN = /"""(?:\\[^]|[^\\])*?"{3,5}|'''[^]*?'{3,5}|"(?:\\.|[^"\\])*"|'[^']*'|#.*|[^ \t\r]/g;

function keyPath(key: string): string[] {
  const path: string[] = [];
  for (let table: unknown = parse(`${key} = 0`); isObject(table); table = Object.values(table)[0]) {
    path.push(...Object.keys(table));
  }
  return path;
}

/** Splits a file that is known to parse. */
function statementsOf(text: string): Statement[] {
  const statements: Statement[] = [];
  let table: string[] = [];
  let open: { line: number; start: number; equals?: number; valueStart?: number } | undefined;
  let [line, nesting, end] = [1, 0, 0];
  for (const { 0: token, index } of `${text}\n`.matchAll(TOKEN)) {
    if (token === "\n" && open && nesting === 0) {
      const { start, equals, valueStart = end } = open;
      const isHeader = equals === undefined;
      if (isHeader) table = keyPath(text.slice(start, end).replace(/^\[+|\]+$/g, ""));
      const path = isHeader ? table : [...table, ...keyPath(text.slice(start, equals))];
      statements.push({ isHeader, path, depth: table.length, line: open.line, start, valueStart, end });
      open = undefined;
    } else if (token !== "\n" && !token.startsWith("#")) {
      open ??= { line, start: index };
      if (open.equals !== undefined) open.valueStart ??= index;
      else if (token === "=") open.equals = index;
      nesting += token === "[" || token === "{" ? 1 : token === "]" || token === "}" ? -1 : 0;
      end = index + token.length;
    }
    line += token.split("\n").length - 1;
  }
  return statements;
}

const startsWith = (path: readonly string[], start: readonly string[]): boolean =>
  start.every((part, index) => path[index] === part);

const keyText = (key: string): string => (/^[\w-]+$/.test(key) ? key : inline(key));

function inline(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(inline).join(", ")}]`;
  if (!isObject(value) || value instanceof Date)
    return stringify({ value }, { numbersAsFloat: true }).slice("value = ".length).trimEnd();
  return `{ ${Object.entries(value)
    .map(([key, item]) => `${keyText(key)} = ${inline(item)}`)
    .join(", ")} }`;
}

/** A TOML file that is edited in place, so that its comments, order and line endings stay. Each edit gives a new one. */
export class TomlFile {
  readonly data: Record<string, unknown>;
  private readonly statements: Statement[];
  private readonly newline: string;

  constructor(
    readonly text: string,
    readonly file: string,
  ) {
    try {
      this.data = parse(text.replaceAll("\r\n", "\n"), { integersAsBigInt: true, maxDepth: 64 });
    } catch (error) {
      if (!(error instanceof TomlError)) throw error;
      // The rest of the message quotes the file, which may hold a token.
      const reason = error.message.split("\n")[0]?.replace("Invalid TOML document: ", "");
      const fix = "Correct it. Text goes in quotes, and each key and table appears once.";
      const { line, column } = error;
      throw new SailError(
        "bolt.invalid",
        withLocation({ file, line, column, problem: `This is not TOML: ${reason}.`, fix }),
      );
    }
    this.statements = statementsOf(text);
    this.newline = text.includes("\r\n") ? "\r\n" : "\n";
  }

  /** A table at the root, which is empty if the file has none. */
  table(name: string): Record<string, unknown> {
    const value = member(this.data, name);
    return isObject(value) && !(value instanceof Date) ? value : {};
  }

  /** The statement that gives a path its value, or else the nearest that holds it. */
  private find(path: readonly string[]): Statement | undefined {
    return this.statements.find((each) => !each.isHeader && startsWith(path, each.path));
  }

  lineOf(...path: string[]): number | undefined {
    return (this.find(path) ?? this.statements.find((each) => startsWith(each.path, path)))?.line;
  }

  private spliced(start: number, end: number, text: string): TomlFile {
    return new TomlFile(
      this.text.slice(0, start) + text.replace(/\r?\n/g, this.newline) + this.text.slice(end),
      this.file,
    );
  }

  /** Puts a line of comment above a statement. */
  private noted({ start }: Statement, note: string | undefined): TomlFile {
    return note === undefined ? this : this.spliced(start, start, `# ${note.replace(/\p{Cc}/gu, " ")}\n`);
  }

  /** Sets a key of a table at the root, with a comment above it. */
  set(table: string, key: string, value: string, note?: string): TomlFile {
    const given = member(this.data, table);
    if (given !== undefined && given !== this.table(table)) {
      const at = { file: this.file, line: this.lineOf(table) };
      throw new SailError(
        "bolt.invalid",
        withLocation({ ...at, problem: `${table} is not a table.`, fix: `Write it as [${table}].` }),
      );
    }
    const old = this.find([table, key]);
    if (old) {
      const whole = old.path.length === 1 ? { ...this.table(table), [key]: value } : value;
      return this.spliced(old.valueStart, old.end, inline(whole)).noted(old, note);
    }
    const entry = `${keyText(key)} = ${inline(value)}`;
    const comment = note === undefined ? "" : `# ${note}\n`;
    const last = this.statements.findLast(({ path, depth }) => path[0] === table && depth <= 1);
    if (!last) {
      const gap = this.text.trim() === "" || /\n\r?\n$/.test(this.text) ? "" : this.text.endsWith("\n") ? "\n" : "\n\n";
      return this.spliced(this.text.length, this.text.length, `${gap}[${table}]\n${comment}${entry}\n`);
    }
    const lineEnd = last.end + this.text.slice(last.end).search(/\r?\n|$/);
    return this.spliced(lineEnd, lineEnd, `\n${comment}${last.depth === 0 ? `${table}.` : ""}${entry}`);
  }

  /** Takes a key out of a table at the root, and leaves a comment in its place. */
  remove(table: string, key: string, note: string): TomlFile {
    const old = this.find([table, key]);
    if (!old) return this;
    if (old.path.length > 1) return this.spliced(old.start, old.end, `# ${note.replace(/\p{Cc}/gu, " ")}`);
    const rest = Object.entries(this.table(table)).filter(([name]) => name !== key);
    return this.spliced(old.valueStart, old.end, inline(Object.fromEntries(rest))).noted(old, note);
  }
}
