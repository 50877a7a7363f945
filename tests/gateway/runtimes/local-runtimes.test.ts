import { localPlace } from "../support/local-place";
import { runtimeSuite } from "./suite";

describe("runtimes on a local cluster", () => {
  runtimeSuite(localPlace);
});
