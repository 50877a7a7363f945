import { execFile } from "node:child_process";
import path from "node:path";
import { promisify } from "node:util";
import { chromium } from "playwright-core";

const FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--no-proxy-server",
  // No name resolves and no other address is reached, whatever a page or the browser itself asks for.
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
];

/** Starts a headless Chromium that reaches only this machine. The first call may have to fetch it. */
export async function launchBrowser() {
  const { stdout } = await promisify(execFile)(path.join(__dirname, "../../scripts/tools/browser.sh"));
  return chromium.launch({ executablePath: stdout.trim(), args: FLAGS });
}
