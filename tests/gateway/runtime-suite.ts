import { type Place, useCluster } from "./fixture";
import { accessSuite } from "./runtime-suite-access";
import { editSuite } from "./runtime-suite-edits";
import { faultSuite } from "./runtime-suite-faults";
import { lifetimeSuite } from "./runtime-suite-lifetimes";
import { workSuite } from "./runtime-suite-work";

/** How runtimes behave on every kind of cluster, with real Sail and stock PySpark. Call it inside `describe`. */
export function runtimeSuite(place: Place) {
  const fixture = useCluster(place);
  describe("running work", () => workSuite(fixture));
  describe("tokens and limits", () => accessSuite(fixture));
  describe("lifetimes", () => lifetimeSuite(fixture));
  describe("faults", () => faultSuite(fixture));
  describe("edits and deletion", () => editSuite(fixture));
  return fixture;
}
