import { expect } from "expect";
import { REDACTIONS } from "../model/redaction-cases";
import { askRunner } from "../support/fuzz";

describe("the runner's redaction", () => {
  let answers;

  before(() => {
    const code = `from pulumi_sail_runner.output.stream import Output
def redact(secrets, text):
    output = Output()
    output.hide(secrets)
    return output.redact(text)
answers = [redact(secrets, text) for _, secrets, text, _ in cases]`;
    answers = askRunner(code, REDACTIONS);
  });

  for (const [index, [title, , , shown]] of REDACTIONS.entries()) {
    it(`hides ${title}`, () => expect(answers[index]).toBe(shown));
  }
});
