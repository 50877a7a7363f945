import path from "node:path";
import { expect } from "expect";
import { ControlPlane } from "../../../provider/control-plane";
import { folderWith } from "../../support/jobs";

describe("validateYaml", () => {
  const validate = (files) => new ControlPlane().validateYaml(path.join(folderWith(files), "a.yaml"));

  it("says what a valid file declares", async () => {
    expect(await validate({ "a.yaml": "cluster:\n  local:\nprofiles:\n  etl: {}\n" })).toEqual({
      file: expect.stringMatching(/a\.yaml$/),
      declares: { cluster: ["main"], targets: [], secrets: [], profiles: ["etl"], jobs: [], notebooks: [] },
      problems: [],
    });
  });

  it("returns each problem with its line", async () => {
    const { declares, problems } = await validate({ "a.yaml": "profiles:\n  etl:\n    maxRuntimes: 0\nfoo: 1\n" });
    expect(declares).toBeUndefined();
    expect(problems).toMatchObject([{ line: 3, field: "profiles.etl.maxRuntimes" }, { line: 4 }]);
  });

  it("returns a missing file as a problem too", async () => {
    expect((await validate({})).problems).toMatchObject([{ problem: expect.stringContaining("does not exist") }]);
  });
});
