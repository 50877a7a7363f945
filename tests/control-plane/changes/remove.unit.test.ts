import { expect } from "expect";
import { localStores } from "../../../provider/backends/local/stores";
import { validInputs } from "../../../provider/control-plane/changes/inputs";
import { remove } from "../../../provider/control-plane/changes/remove";
import { save } from "../../../provider/control-plane/changes/save";
import { RecordStore } from "../../../provider/control-plane/records/record-store";
import { parseId } from "../../../provider/model/ids";
import { settingsFrom } from "../../../provider/model/settings";
import { scratchFolder } from "../../support/setup";

/** Real records in a folder, and one object that is only a flag. */
function contextIn(dir: string) {
  const object = { kind: "folder", name: "home" };
  const backend = {
    ...localStores(dir),
    location: { type: "local", dir },
    exists: false,
    resolve: async () => ({ endpoint: { host: "127.0.0.1", port: 1, useSsl: false }, workspaceUri: "" }),
    readiness: async () => ({ ready: true }),
    desired: async () => [{ ...object, state: {} }],
    owned: () => [object],
    observe: async () => (backend.exists ? { state: {} } : undefined),
    apply: async () => void (backend.exists = true),
    remove: async () => void (backend.exists = false),
  };
  return { backend, store: new RecordStore(backend), settings: settingsFrom({}, "waitTimeout") };
}

describe("a delete", () => {
  it("leaves no object without a record when a slower deleter moves the flag back, and then dies", async () => {
    const dir = scratchFolder();
    const context = contextIn(dir);
    const { backend } = context;
    const valid = await validInputs("cluster", { name: "main", local: { dir } }, context.settings);
    const created = await save(context, { type: "create", kind: "cluster", declared: { ...valid, claim: "a" } });
    const id = parseId(created.id, "cluster");
    expect(backend.exists).toBe(true);

    const put = backend.records.put.bind(backend.records);
    let interferences = 0;
    backend.records.put = async (address, value, version) => {
      const written = await put(address, value, version);
      if (value.deleting === "removing" && interferences++ === 0) {
        await put(address, { ...value, deleting: "waiting" }, written);
      }
      return written;
    };
    await remove(context, id);

    expect(interferences).toBeGreaterThan(0);
    expect([backend.exists, await context.store.resources().get(id)]).toEqual([false, undefined]);
  });
});
