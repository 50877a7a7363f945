import { runnerSources } from "../../../../runner/sources";
import bootstrap from "../python/bootstrap.py" with { type: "text" };
import heartbeat from "../python/pod_heartbeat.py" with { type: "text" };
import libraries from "../python/pod_libraries.py" with { type: "text" };
import runner from "../python/pod_runner.py" with { type: "text" };
import server from "../python/pod_server.py" with { type: "text" };
import settings from "../python/pod_settings.py" with { type: "text" };

/** All the Python that a Sail pod runs, by file name. Only the gateway's bundle can load this file. */
export function podSources(): Readonly<Record<string, string>> {
  return {
    ...runnerSources(),
    "bootstrap.py": bootstrap,
    "pod_heartbeat.py": heartbeat,
    "pod_libraries.py": libraries,
    "pod_runner.py": runner,
    "pod_server.py": server,
    "pod_settings.py": settings,
  };
}
