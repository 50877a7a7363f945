import { expect } from "expect";
import { redact } from "../../provider/model/redaction";
import { REDACTIONS } from "./redaction-cases";

describe("redaction", () => {
  for (const [title, secrets, text, shown] of REDACTIONS) {
    it(`hides ${title}`, () => expect(redact(text, { secrets })).toBe(shown));
  }
});
