import path from "node:path";
import { ESLint, Linter } from "eslint";
import { expect } from "expect";
import { folderWith } from "../support/jobs";
import { CHECKOUT } from "../support/pulumi";

describe("the import rules", () => {
  let configs;

  // The project's own settings, without the type checker, which these rules do not need.
  before(async () => {
    const eslint = new ESLint({ cwd: CHECKOUT });
    const configFor = async (file) => {
      const { plugins, rules, languageOptions } = await eslint.calculateConfigForFile(file);
      return (rule) => ({
        files: ["**/*.ts"],
        languageOptions: { parser: languageOptions.parser },
        plugins: { sail: plugins.sail },
        rules: { [rule]: rules[rule] },
      });
    };
    configs = { provider: await configFor("provider/a.ts"), sdk: await configFor("sdk/a.ts") };
  });

  function complaints(rule, cwd, file, code) {
    const config = configs[file.split("/")[0]](rule);
    return new Linter({ cwd }).verify(code, config, path.join(cwd, file)).map(({ message }) => message);
  }

  const inLayer = (folder, code) => complaints("sail/layers", CHECKOUT, `${folder}/a.ts`, code);

  const refused = [
    ["provider/model", 'import "node:fs";'],
    ["provider/model", 'export * from "../control-plane";'],
    ["provider/model", 'import "../schema/fields";'],
    ["provider/model", "process.cwd();"],
    ["provider/schema", 'import "../resources";'],
    ["provider/resources", 'import "../yaml/read";'],
    ["provider/yaml", 'import "../io/user-files";'],
    ["provider/bolt", "Date.now();"],
    ["provider/io", 'import "../backends/backend";'],
    ["provider/runner", 'import "../backends/backend";'],
    ["provider/backends", 'import "./eks/backend";'],
    ["provider/backends", 'import "../control-plane/context";'],
    ["provider/backends/local", 'import "../eks/names";'],
    ["provider/backends/eks", 'import "../local/backend";'],
    ["provider/control-plane", 'import "@pulumi/pulumi";'],
    ["provider/control-plane", 'import("@aws-sdk/client-iam");'],
    ["provider/control-plane", 'import "../gateway/main";'],
    ["provider/gateway/proxy", 'import "../runtimes/manager";'],
    ["provider/gateway/protocol", 'import "../../backends/launcher";'],
    ["provider/gateway/queries", 'import "../../control-plane";'],
    ["provider/gateway/writes", 'import type { A } from "../runtimes/manager";'],
    ["provider/cli", 'fetch("http://127.0.0.1");'],
    ["provider/cli", 'import "../control-plane/context";'],
    ["provider/cli", 'import("../control-plane/runs");'],
    ["provider/cli", 'type Run = import("../control-plane/runs").Run;'],
    ["provider/cli", 'import "../backends/job-files";'],
    ["provider/cli", 'import type { Owner } from "../model/records";'],
    ["provider/cli", 'import type { Step } from "../model/runtimes/record";'],
    ["provider/cli", "import(name);"],
    ["provider/pulumi", 'import "../control-plane/records/lookup";'],
    ["sdk/nodejs", 'export type { Run } from "../../provider/control-plane/runs";'],
    ["sdk/nodejs", 'require("@kubernetes/client-node");'],
  ];
  for (const [folder, code] of refused) {
    it(`refuse ${code} in ${folder}`, () => {
      expect(inLayer(folder, code)).toEqual([expect.stringContaining("may not")]);
    });
  }

  const allowed = [
    ["provider/backends/eks", 'import "@aws-sdk/client-iam"; import "../../model/ids"; import "../backend";'],
    ["provider/gateway/runtimes", 'import "../proxy/router"; import "../../control-plane/runtimes/keys";'],
    ["provider/cli", 'import "../control-plane"; import "../io/waiting"; import "../bolt/write"; import "./output";'],
    ["sdk/nodejs", 'import "../../provider/control-plane"; import "../../provider/pulumi/dynamic";'],
  ];
  for (const [folder, code] of allowed) {
    it(`let imports point down from ${folder}`, () => expect(inLayer(folder, code)).toEqual([]));
  }

  it("refuse a file in no layer", () => {
    expect(inLayer("provider/other", "")).toEqual([expect.stringContaining("in no layer")]);
  });

  /** The complaints about a.ts, where b/index.ts imports c.ts. */
  function cycles(a, c) {
    const cwd = folderWith({ "provider/a.ts": a, "provider/b/index.ts": 'import "../c";', "provider/c.ts": c });
    return complaints("sail/no-cycles", cwd, "provider/a.ts", a);
  }

  const forms = [
    'import { A } from "FILE";',
    'import type { A } from "FILE";',
    'export type * from "FILE";',
    'type A = import("FILE").A;',
    'const load = async () => `${(await import("FILE")).name}`;',
    'require("FILE");',
  ];
  for (const form of forms) {
    it(`refuse a cycle through ${form}`, () => {
      expect(cycles(form.replace("FILE", "./b"), form.replace("FILE", "./a"))).toEqual([
        "This import makes a cycle: provider/b/index.ts > provider/c.ts > provider/a.ts.",
      ]);
    });
  }

  it("take neither two ways to one file nor a comment for a cycle", () => {
    expect(cycles('import "./b"; import "./c";', '// import "./a";')).toEqual([]);
  });
});
