import { POD_BOOTSTRAP } from "../../../../runner/contract";
import { runnerSources } from "../../../../runner/sources";

/** The Python that a Sail pod runs, by the keys of its Secret. A key cannot be a path, so the script unpacks the rest. */
export function podSources(): Readonly<Record<string, string>> {
  const { [POD_BOOTSTRAP]: bootstrap, ...sources } = runnerSources();
  if (!bootstrap) throw new Error(`A bug in pulumi-sail: the runner's sources lack ${POD_BOOTSTRAP}.`);
  return { "bootstrap.py": bootstrap, "sources.json": JSON.stringify(sources) };
}
