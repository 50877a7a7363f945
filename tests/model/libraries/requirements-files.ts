// Requirements files that a preview and the runner are both tested on.
import * as fc from "fast-check";
import { requirementLines } from "../../../provider/model/libraries/requirement-lines";
import { checkRequirementsFile, withoutHashes } from "../../../provider/model/libraries/requirements";
import { PROVIDED_PACKAGES } from "../../../provider/model/versions";
import { utf16be, utf16le, utf32le } from "../encodings";

const joined = (...parts) => fc.tuple(...parts).map((all) => all.join(""));
export const requirement = joined(
  fc.constantFrom("httpx", "a", "Zope.Interface", "typing_extensions", "py-spark"),
  fc.constantFrom("", "[parquet]", " [a, b]"),
  fc.constantFrom(
    "",
    "==0.28.1",
    " >= 2.2, <3",
    "~=1.4",
    "===1.0",
    "==1.*",
    "(!=1!2.0rc1)",
    "==2.1+cpu",
    " @ https://example.com/a.whl ",
  ),
  fc.constantFrom("", "", '; python_version >= "3.10"', ";(os_name=='posix' or extra == 'a')"),
).map((text) => text.trim());

const HASH = `--hash=sha256:${"0a".repeat(32)}`;
const layout = fc.record({
  before: fc.constantFrom("", "\n", "# a comment, with a \\ and a ; in it\n", "  "),
  after: fc.constantFrom("", "  # via -r base.in", ` ${HASH}`, ` \\\n    ${HASH} \\\n    ${HASH}\n    # via a`),
});
export const entries = fc.array(fc.tuple(requirement, layout), { minLength: 1, maxLength: 3 });
export const fileOf = (all) => all.map(([text, { before, after }]) => before + text + after).join("\n");

/** What a preview finds in the text of a file. */
export const requirementsIn = (file) =>
  requirementLines(checkRequirementsFile(file, "r.txt")).map(({ text }) => withoutHashes(text));

const PLAIN = "# Café\nhttpx==0.28.1\nrich\n";

/** Each holds `httpx==0.28.1` and `rich`. */
export const READABLE = {
  "UTF-8": Buffer.from(PLAIN),
  "UTF-8 with a byte order mark": Buffer.from(`\uFEFF${PLAIN}`),
  "UTF-16 with a byte order mark": utf16le(`\uFEFF${PLAIN}`),
  "big-endian UTF-16 with a byte order mark": utf16be(`\uFEFF${PLAIN}`),
  "Latin-1 in a comment": Buffer.from(PLAIN, "latin1"),
  "the marks of two files that were joined": Buffer.from("\uFEFFhttpx==0.28.1\n\uFEFFrich"),
  "Windows line endings": Buffer.from(PLAIN.replaceAll("\n", "\r\n")),
  "old Mac line endings": Buffer.from(PLAIN.replaceAll("\n", "\r")),
  "comments and blank lines": Buffer.from("\n  httpx==0.28.1\t# why\n\n# a \\\nrich  # via a\n"),
  "hashes on continued lines": Buffer.from(`httpx==0.28.1 \\\n    ${HASH} \\\n\t${HASH}\nrich ${HASH}`),
};

/** The same two, in forms that a preview refuses. The runner reads them, which matters for a file in S3. */
export const READABLE_BY_RUNNER = {
  "UTF-16 with no byte order mark": utf16le(PLAIN),
  "big-endian UTF-16 with no byte order mark": utf16be(PLAIN),
  "UTF-32": utf32le(`\uFEFF${PLAIN}`),
  "big-endian UTF-32": utf32le(`\uFEFF${PLAIN}`).swap32(),
};

/** Lines, and why each is refused. */
export const REFUSED_LINES = {
  "--index-url https://127.0.0.1:9/simple": '"--index-url" is an installer option',
  "-r other.txt": '"-r" is an installer option',
  "./acme": '"./acme" is not a Python requirement',
  "acme-1.0.tar.gz": '"acme-1.0.tar.gz" is not a Python requirement',
  "acme=1.0": '"acme=1.0" is not a Python requirement',
  ...Object.fromEntries(
    Object.entries(PROVIDED_PACKAGES).map(([name, own]) => [name, `"${name}" would bring its own copy of ${own}`]),
  ),
};
