"""The text of a SQL job: its statements, the variables in them, and the place of a syntax error."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

TOKEN = re.compile(
    r"""
      (?P<space> \s+ ) | (?P<comment> --[^\r\n]* )
    | [rR]'[^']*'? | [rR]"[^"]*"?                         # A raw string has no escapes.
    | '(?:[^'\\]+|\\.)*'? | "(?:[^"\\]+|\\.)*"? | `[^`]*`?
    | /\* | \w+ | .
    """,
    re.VERBOSE | re.DOTALL,
)
COMMENT_EDGE = re.compile(r"/\*|\*/")
REFERENCE = re.compile(r"\$\{(?:(?P<prefix>\w+):)?(?P<name>[^\s}]+)\}")
# Sail gives a range of bytes, counted from the start of the statement or of a literal that it parses apart.
SPAN = re.compile(r" at (\d+):(\d+)")
PARSED_APART = re.compile(r"\b(?:DATE|TIME\w*|INTERVAL)\s*['\"]", re.IGNORECASE)
SYNTAX_ERROR = "invalid argument: found "


def comment_end(sql: str, start: int) -> int | None:
    """Spark's comments nest."""
    depth = 0
    for edge in COMMENT_EDGE.finditer(sql, start):
        depth += 1 if edge[0] == "/*" else -1
        if depth == 0:
            return edge.end()
    return None


def tokens(sql: str) -> Iterator[tuple[str | None, int, int]]:
    """The start and end of each, after its kind if that is `space` or `comment`."""
    at = 0
    while token := TOKEN.match(sql, at):
        kind, at = token.lastgroup, token.end()
        if token[0] == "/*":
            closed = comment_end(sql, token.start())
            kind, at = ("comment", closed) if closed else (None, len(sql))
        yield kind, token.start(), at


def statements(sql: str) -> Iterator[tuple[int, str]]:
    """Each statement, after the index at which it starts. What is never closed is left for the engine to refuse."""
    first = None
    last = 0
    for kind, start, end in tokens(sql):
        if sql[start:end] == ";":
            if first is not None:
                yield first, sql[first:last]
            first = None
        elif not kind:
            first, last = start if first is None else first, end
    if first is not None:
        yield first, sql[first:last]


def line_and_column(sql: str, index: int) -> tuple[int, int]:
    return sql.count("\n", 0, index) + 1, index - sql.rfind("\n", 0, index)


def references(statement: str) -> list[re.Match[str]]:
    """Those in comments are left out, since their values do not matter. A hint is no mere comment."""
    comments = [
        range(start, end)
        for kind, start, end in tokens(statement)
        if kind == "comment" and not statement.startswith("/*+", start)
    ]
    return [found for found in REFERENCE.finditer(statement) if not any(found.start() in each for each in comments)]


@dataclass
class Filled:
    """A statement with values in the place of its references."""

    written: str
    values: list[tuple[re.Match[str], str]]

    @staticmethod
    def of(statement: str, value_of: Callable[[re.Match[str]], str]) -> "Filled":
        return Filled(statement, [(reference, value_of(reference)) for reference in references(statement)])

    @property
    def text(self) -> str:
        text = self.written
        for reference, value in reversed(self.values):
            text = text[: reference.start()] + value + text[reference.end() :]
        return text

    def origin(self, index: int) -> tuple[int, str | None]:
        """Where a character of `text` is in `written`, and the reference that brought it, if one did."""
        for reference, value in self.values:
            if index < reference.start():
                break
            if index < reference.start() + len(value):
                return reference.start(), reference[0]
            index += len(reference[0]) - len(value)
        return index, None


def syntax_error(statement: str, message: str) -> tuple[int | None, str] | None:
    """If Sail's message is a syntax error: its index in the statement if known, and the message without ranges."""
    if not message.startswith(SYNTAX_ERROR):
        return None
    rest = message.removeprefix(SYNTAX_ERROR)
    literals = [found.end() for found in PARSED_APART.finditer(statement)]
    for base in (0, *literals):
        data = statement[base:].encode()
        for span in SPAN.finditer(rest):
            start, end, token = int(span[1]), int(span[2]), rest[: span.start()]
            if data[start:end] == token.encode() or (token == "something" and not literals):
                return base + len(data[:start].decode(errors="ignore")), f"found {token}{rest[span.end() :]}"
    is_at_end = rest.startswith("end of input") and not literals
    return len(statement) if is_at_end else None, f"found {SPAN.sub('', rest)}"
