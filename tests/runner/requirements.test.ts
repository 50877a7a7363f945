import { expect } from "expect";
import { READABLE, READABLE_BY_RUNNER } from "../model/libraries/requirements-files";
import { askRunner } from "../support/fuzz";

describe("a requirements file in the runner", () => {
  const files = Object.entries({ ...READABLE, ...READABLE_BY_RUNNER });
  let answers;

  before(() => {
    const code = `from pulumi_sail_runner.libraries.requirements import read_requirements
answers = [[each.text for each in read_requirements(bytes(content), "r.txt")] for content in cases]`;
    answers = askRunner(
      code,
      files.map(([, content]) => [...content]),
    );
  });

  for (const [index, [form]] of files.entries()) {
    it(`is read with ${form}`, () => expect(answers[index]).toEqual(["httpx==0.28.1", "rich"]));
  }
});
