import { localPlace } from "./local-place";
import { runtimeSuite } from "./runtime-suite";

describe("runtimes on a local cluster", () => {
  runtimeSuite(localPlace);
});
