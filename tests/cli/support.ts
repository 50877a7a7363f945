import { sailctl } from "../../provider/cli/program";
import { withEnv } from "../support/clusters";

/**
 * Runs a `sailctl` command in this process, which is far quicker than starting one. It takes over the process's
 * folder, environment and output, so run one at a time. A command that exits, or that runs another, needs `sailctlIn`.
 */
export async function sailctlInProcess(cwd: string, args: string[], env = {}) {
  const before = { cwd: process.cwd(), stdout: process.stdout.write, stderr: process.stderr.write };
  const printed = { stdout: "", stderr: "" };
  process.chdir(cwd);
  for (const stream of ["stdout", "stderr"]) {
    process[stream].write = (text) => {
      printed[stream] += text;
      return true;
    };
  }
  try {
    await withEnv(env, () => sailctl(args));
    return { code: process.exitCode ?? 0, stdout: printed.stdout, output: printed.stdout + printed.stderr };
  } finally {
    process.stdout.write = before.stdout;
    process.stderr.write = before.stderr;
    process.exitCode = undefined;
    process.chdir(before.cwd);
  }
}
