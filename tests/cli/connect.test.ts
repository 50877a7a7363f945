import { expect } from "expect";
import { folderWith, savedOutputs } from "../support/jobs";
import { succeed } from "../support/pulumi";
import { etl, VARIABLES } from "./saved-profile";

describe("sailctl connect, from saved outputs in a pipe", () => {
  const shell = (script: string) => succeed("sh", ["-c", script], { cwd: folderWith({ "o.json": savedOutputs(etl) }) });

  it("prints the address and nothing else", async () => {
    expect((await shell("cat o.json | sailctl connect etl --outputs -")).output).toBe(`${etl.sparkRemote}\n`);
  });

  it("prints a dotenv file that python-dotenv takes as text", async () => {
    const read = 'import dotenv, json; print(json.dumps(dotenv.dotenv_values("file")))';
    const script = `cat o.json | sailctl connect etl --outputs - --format dotenv >file && python -c '${read}'`;
    expect(JSON.parse((await shell(script)).stdout)).toEqual(VARIABLES);
  });
});
