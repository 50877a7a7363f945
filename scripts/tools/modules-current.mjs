// Exits with 0 if node_modules holds what package-lock.json asks for. File times cannot tell: git resets them.
import { readFileSync } from "node:fs";
import process from "node:process";
import { URL } from "node:url";

function packagesIn(path) {
  return JSON.parse(readFileSync(new URL(`../../${path}`, import.meta.url), "utf8")).packages;
}

function isCurrent() {
  let installed;
  try {
    installed = packagesIn("node_modules/.package-lock.json");
  } catch {
    return false;
  }
  return Object.entries(packagesIn("package-lock.json")).every(([path, wanted]) => {
    const found = installed[path];
    if (found) return found.version === wanted.version;
    // The empty path is the project itself, and npm leaves out what is meant for another platform.
    return path === "" || wanted.optional || wanted.os || wanted.cpu;
  });
}

process.exitCode = isCurrent() ? 0 : 1;
