import { localKind } from "../support/local-cluster";
import { runtimeSuite } from "./suite";

describe("runtimes on a local cluster", () => {
  runtimeSuite(localKind);
});
