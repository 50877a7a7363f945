import { type ClusterKind, useCluster } from "../../support/fixture";
import { accessSuite } from "./access";
import { editSuite } from "./edits";
import { faultSuite } from "./faults";
import { lifetimeSuite } from "./lifetimes";
import { workSuite } from "./work";

/** How runtimes behave on every kind of cluster, with real Sail and stock PySpark. Call it inside `describe`. */
export function runtimeSuite(kind: ClusterKind) {
  const fixture = useCluster(kind);
  describe("running work", () => workSuite(fixture));
  describe("tokens and limits", () => accessSuite(fixture));
  describe("lifetimes", () => lifetimeSuite(kind));
  describe("faults", () => faultSuite(fixture));
  describe("edits and deletion", () => editSuite(fixture));
  return fixture;
}
