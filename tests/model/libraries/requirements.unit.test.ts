import { expect } from "expect";
import { decodeText } from "../../../provider/model/text-files";
import { READABLE, READABLE_BY_RUNNER, REFUSED_LINES, requirementsIn } from "./requirements-files";

describe("a requirements file at a preview", () => {
  for (const [form, content] of Object.entries(READABLE)) {
    it(`is read with ${form}`, () => {
      expect(requirementsIn(decodeText(content))).toEqual(["httpx==0.28.1", "rich"]);
    });
  }

  for (const [form, content] of Object.entries(READABLE_BY_RUNNER)) {
    it(`is refused in ${form}, with the fix`, () => {
      expect(() => requirementsIn(decodeText(content))).toThrow(/looks like UTF-16.*save it as UTF-8/s);
    });
  }

  for (const [line, reason] of Object.entries(REFUSED_LINES)) {
    it(`is refused at the line ${line}`, () => {
      expect(() => requirementsIn(`httpx\n\n${line}\n`)).toThrow(`Line 3 of "r.txt": ${reason}`);
    });
  }
});
