import { expect } from "expect";
import * as fc from "fast-check";
import {
  checkLibraryName,
  checkRequirementsFile,
  parseRequirement,
} from "../../../provider/model/libraries/requirements";
import { decodeText } from "../../../provider/model/text-files";
import { faultSuite } from "../../faults/support/seed";
import { anyText, attempt, forAccepted, near, runs } from "../../support/fuzz";
import { entries, fileOf, requirement, requirementsIn } from "./requirements-files";

faultSuite("fuzzed requirements", () => {
  it("are one line that no installer takes for an option", async () => {
    await forAccepted(
      near(requirement),
      parseRequirement,
      ({ name }, text) => {
        expect(text).toMatch(/^[\t -~]+$/);
        expect(text.replace(/\s#.*/, "")).not.toMatch(/(^|\s)--?[a-z]/);
        expect(text.trim().startsWith(name)).toBe(true);
      },
      300,
    );
  });

  it("are found in a file whatever its comments, hashes, line endings and encoding", async () => {
    const encodings = [
      (text) => Buffer.from(text),
      (text) => Buffer.from(`\ufeff${text}`),
      (text) => Buffer.from(`\ufeff${text}`, "utf16le"),
      (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16(),
    ];
    await fc.assert(
      fc.property(
        entries,
        fc.constantFrom("\n", "\r\n", "\r"),
        fc.constantFrom(...encodings),
        (all, ending, encode) => {
          const content = encode(fileOf(all).replaceAll("\n", ending));
          expect(requirementsIn(decodeText(content))).toEqual(all.map(([text]) => text));
        },
      ),
      runs(100),
    );
  });

  it("in a wheel's name, or in any text at all, never crash the check", async () => {
    const wheel = fc.constantFrom("acme-1.0-py3-none-any", "acme-1.0-1-cp310-abi3-manylinux_2_17_x86_64");
    await fc.assert(
      fc.property(fc.oneof(near(wheel), anyText), (text) => {
        attempt(() => checkLibraryName(`${text}.whl`));
        attempt(() => checkRequirementsFile(text));
      }),
      runs(200),
    );
  });
});
