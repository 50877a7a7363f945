import fs from "node:fs/promises";
import os from "node:os";
import path from "node:path";
import { memorySettings } from "../../../model/sail/memory-settings";
import { makeFolder } from "../files/folders";
import type { Layout } from "../files/layout";

/** Not in the system's temporary folder, which on many Linux machines is itself in memory. */
function spillFolderOf({ home }: Layout, runtimeKey: string): string {
  return path.join(home, "spill", runtimeKey);
}

/** Makes the folder that an engine spills to, and returns the settings that size it for this machine. */
export async function prepareSpill(layout: Layout, runtimeKey: string): Promise<Record<string, string>> {
  const spillFolder = spillFolderOf(layout, runtimeKey);
  await makeFolder(path.dirname(spillFolder));
  await makeFolder(spillFolder);
  const { bavail, bsize } = await fs.statfs(spillFolder);
  // A container may have less than its machine.
  const memory = Math.min(os.totalmem(), process.constrainedMemory() || Infinity);
  return memorySettings({ memoryMiB: memory / 2 ** 20, spillFolder, diskGiB: (bavail * bsize) / 2 ** 30 });
}

/** An engine that was killed has left its files. */
export function removeSpill(layout: Layout, runtimeKey: string): Promise<void> {
  return fs.rm(spillFolderOf(layout, runtimeKey), { recursive: true, force: true });
}
