/** A statement that replaces a table or a folder with the rows of a query. */
export interface SqlOverwrite {
  readonly how: "insert" | "replace";
  /** As it was written, with its backquotes. */
  readonly table?: string;
  readonly path?: string;
  readonly query: string;
}

interface Token {
  readonly text: string;
  readonly word: string;
  readonly index: number;
}

/** Comments, quoted texts, words and signs. One that is never closed goes to the end, so that no text is read twice. */
const TOKEN = /--.*|\/\*[^]*?(?:\*\/|$)|(?:`[^`]*`?)+|(['"])(?:\\?[^])*?(?:\1|$)|[\p{L}\d_]+|\S/gu;
/** The part before a statement's query is short, however long the query is. */
const MAX_HEAD_LENGTH = 1 << 20;
const QUERY_STARTS = ["select", "with", "values", "table", "from"];

function tokensOf(sql: string): Token[] {
  return [...sql.slice(0, MAX_HEAD_LENGTH).matchAll(TOKEN)]
    .map(({ 0: text, index }) => ({ text, word: text.toLowerCase(), index }))
    .filter(({ text }) => !text.startsWith("--") && !text.startsWith("/*"));
}

function literal(token: Token | undefined): string | undefined {
  return token && /^['"]/.test(token.text) ? token.text.slice(1, -1).replace(/\\(.)/g, "$1") : undefined;
}

/** Where the query starts, with the brackets that open before it. Other brackets hold columns and options. */
function queryStart(tokens: readonly Token[]): number {
  let [depth, opened] = [0, 0];
  for (const [at, { word }] of tokens.entries()) {
    if (depth === opened && QUERY_STARTS.includes(word)) return at - opened;
    opened = word === "(" ? opened + 1 : 0;
    depth += word === "(" ? 1 : word === ")" ? -1 : 0;
  }
  return -1;
}

export function sqlOverwrite(sql: string): SqlOverwrite | undefined {
  if (!/\b(overwrite|replace)\b/i.test(sql)) return undefined;
  const tokens = tokensOf(sql);
  const skip = (word: string): boolean => tokens[0]?.word === word && Boolean(tokens.shift());
  const how = skip("insert") ? "insert" : "replace";
  if (how === "replace" && skip("create") && !skip("or")) return undefined;
  if (!skip(how === "insert" ? "overwrite" : "replace")) return undefined;
  const isFolder = how === "insert" && (skip("local") || tokens[0]?.word === "directory") && skip("directory");
  if (how === "replace") skip("external");
  if (!isFolder && !skip("table") && how === "replace") return undefined;

  let nameLength = 1;
  while (tokens[nameLength]?.word === ".") nameLength += 2;
  const name = tokens.splice(0, nameLength);
  const start = queryStart(tokens);
  const first = tokens[start];
  if (!first) return undefined;
  const query = sql.slice(first.index);
  const clauses = tokens.slice(0, start).filter(({ word }) => word !== "=");
  const given = clauses.findLastIndex(({ word }) => /^(location|['"]?path['"]?)$/.test(word));
  const path = given < 0 ? undefined : literal(clauses[given + 1]);
  if (isFolder) return { how: "replace", path: literal(name[0]) ?? path, query };
  return { how, table: name.map(({ text }) => text).join(""), path, query };
}
