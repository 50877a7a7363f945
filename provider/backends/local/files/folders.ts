import fs from "node:fs/promises";
import path from "node:path";
import { hasCode } from "../../../model/errors";
import { type Layout, stateRoot, WORKSPACE } from "./layout";
import { unlessMissing } from "./disk";

/** Not recursive, so that it cannot bring back the folder of a cluster that was destroyed. */
export async function makeFolder(folder: string): Promise<void> {
  await fs.mkdir(folder, { mode: 0o700 }).catch((error: unknown) => {
    if (!hasCode(error, "EEXIST")) throw error;
  });
}

export async function removeIfEmpty(folder: string): Promise<void> {
  try {
    await fs.rmdir(folder);
  } catch (error) {
    if (!hasCode(error, "ENOENT", "ENOTEMPTY", "EEXIST", "ENOTDIR")) throw error;
  }
}

/** Removes all of a cluster's folder but a workspace that holds data. */
export async function removeClusterFolder({ home, workspace }: Layout): Promise<void> {
  const names = (await unlessMissing(fs.readdir(home))) ?? [];
  // The records go last, so that a removal that was cut off can be resumed.
  for (const name of [...names.filter((each) => each !== WORKSPACE && each !== "records"), "records"]) {
    await fs.rm(path.join(home, name), { recursive: true, force: true, maxRetries: 3 });
  }
  await removeIfEmpty(workspace);
  await removeIfEmpty(home);
  // A folder that the user chose is theirs.
  if (path.dirname(path.dirname(home)) === stateRoot()) await removeIfEmpty(path.dirname(home));
}
