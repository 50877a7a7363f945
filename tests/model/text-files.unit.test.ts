import { expect } from "expect";
import { decodeFile, decodeText } from "../../provider/model/text-files";
import { utf16be, utf16le, utf32le } from "./encodings";

const TEXT = "name: café 🚀\r\nteams: [żółć]\n";
const decode = (content: Buffer) => decodeFile(content, "sail.yaml", "catalogue.invalid");
const bytes = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part)));

describe("a user's text file", () => {
  const forms = [
    ["UTF-8", (text) => Buffer.from(text), "utf-8", false],
    ["UTF-8 with a byte order mark", (text) => Buffer.from(`\uFEFF${text}`), "utf-8", true],
    ["UTF-16, as Windows PowerShell writes it", (text) => utf16le(`\uFEFF${text}`), "utf-16le", true],
    ["big-endian UTF-16", (text) => utf16be(`\uFEFF${text}`), "utf-16be", true],
  ] as const;
  const texts = {
    "with its accents and line endings": TEXT,
    "when it is empty": "",
    "when it holds a replacement character of its own": "# caf\uFFFD\n",
    "with the mark of a file that was joined to it": "a\n\uFEFFb\n",
  };

  for (const [form, encode, encoding, hasMark] of forms) {
    for (const [title, text] of Object.entries(texts)) {
      it(`opens in ${form}, ${title}`, () => {
        expect(decode(encode(text))).toEqual({ text, encoding, hasMark });
        expect(decodeText(encode(text))).toBe(text);
      });
    }
  }

  it("opens from the middle of a larger buffer, at an odd offset", () => {
    expect(decode(bytes([0], utf16le(`\uFEFF${TEXT}`)).subarray(1)).text).toBe(TEXT);
  });

  const refusals = [
    ["Latin-1", Buffer.from("a: 1\n# é", "latin1"), "2:3"],
    ["Latin-1 after a UTF-8 mark", bytes("\uFEFFab", [0xe9]), "1:3"],
    ["UTF-8 that is cut in a character", Buffer.from("a\né").subarray(0, -1), "2:1"],
    ["UTF-16 with no mark", utf16le("name: a"), "1:2"],
    ["big-endian UTF-16 with no mark", utf16be("name: a"), "1:1"],
    ["UTF-16 that is cut in a character", utf16le("\uFEFFa\nbc").subarray(0, -1), "2:2"],
    ["UTF-16 with half an emoji", utf16le("\uFEFFa\uD83Db"), "1:2"],
    ["UTF-16 that was appended to UTF-8", bytes("a: 1\n", utf16le("b: 2")), "2:2"],
    ["UTF-32", utf32le("\uFEFFname: a"), "1:1"],
    ["a text with a null character", Buffer.from("a: 1\nb:\0"), "2:3"],
    ["a zip archive", bytes("PK", [3, 4, 20, 0, 0, 0]), "1:6"],
    ["an image", bytes([0x89], "PNG\r\n"), "1:1"],
  ] as const;

  for (const [title, content, position] of refusals) {
    it(`is refused at its first bad character if it is ${title}`, () => {
      expect(() => decode(content)).toThrow(
        expect.objectContaining({
          code: "catalogue.invalid",
          field: `sail.yaml:${position}`,
          problem: "This is not UTF-8 text.",
          fix: "Save the file as UTF-8.",
        }),
      );
    });
  }
});
