import { hash } from "node:crypto";
import fs from "node:fs/promises";
import path from "node:path";
import { fileURLToPath } from "node:url";
import type { Workspace } from "../backend";
import { withStorageErrors, unlessMissing } from "./files/disk";
import { removeIfEmpty } from "./files/folders";

export function folderWorkspace(uri: string): Workspace {
  const root = fileURLToPath(uri);
  const files: Workspace = {
    async digestOf(name) {
      const content = await unlessMissing(fs.readFile(path.join(root, name)));
      return content && hash("sha256", content);
    },
    async put(name, content) {
      await fs.mkdir(path.dirname(path.join(root, name)), { recursive: true, mode: 0o700 });
      await fs.writeFile(path.join(root, name), content, { mode: 0o600, flush: true });
    },
    hasFolder: async (name) => (await unlessMissing(fs.stat(path.join(root, name)))) !== undefined,
    async removeFolder(name) {
      await fs.rm(path.join(root, name), { recursive: true, force: true });
      // Empty parents would make the workspace look as if it held data. One that is not empty stays.
      for (let parent = path.dirname(name); parent !== "."; parent = path.dirname(parent)) {
        await removeIfEmpty(path.join(root, parent));
      }
    },
  };
  return {
    digestOf: (name) => withStorageErrors(root, () => files.digestOf(name)),
    put: (...args) => withStorageErrors(root, () => files.put(...args)),
    hasFolder: (name) => withStorageErrors(root, () => files.hasFolder(name)),
    removeFolder: (name) => withStorageErrors(root, () => files.removeFolder(name)),
  };
}
