import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readlinkSync,
  realpathSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import type { Mount, SandboxSpec } from "./sandbox";

/** The part of this machine that stands in for an image's operating system. */
const SYSTEM = ["/bin", "/etc", "/lib", "/lib32", "/lib64", "/sbin", "/usr"];
const DEVICES = ["fd", "full", "null", "random", "stderr", "stdin", "stdout", "tty", "urandom", "zero"];

const isBelow = (path: string, folder: string) => path.startsWith(`${folder}/`);

/**
 * Builds a container's root of empty mount points, and an fstab that fills it. The mounts exist only in the
 * container's namespace, so removing the folder from outside removes nothing else.
 */
export function layOutRoot({ dir, mounts: wanted, workingDir, readOnlyRoot }: SandboxSpec): string {
  const root = join(dir, "root");
  const resolver = existsSync("/etc/resolv.conf") ? [realpathSync("/etc/resolv.conf")] : [];
  const isSystemFile = ({ source, target }: Mount) =>
    source === target && SYSTEM.some((path) => isBelow(`${source}/`, path));
  const own = [...wanted, ...resolver.map((path) => ({ source: path, target: path, readOnly: true }))].filter(
    (mount) => !isSystemFile(mount),
  );
  const mounts: Mount[] = [...own, { source: "/sys", target: "/sys" }];

  function borrow(path: string, readOnly: boolean): void {
    const stats = lstatSync(path, { throwIfNoEntry: false });
    if (!stats || own.some(({ target }) => target === path)) return;
    mkdirSync(join(root, dirname(path)), { recursive: true });
    if (stats.isSymbolicLink()) {
      symlinkSync(readlinkSync(path), join(root, path));
    } else if (own.some(({ target }) => isBelow(target, path))) {
      // A mount point inside it must not be made on this machine, so its entries are borrowed one by one.
      for (const entry of readdirSync(path)) borrow(join(path, entry), readOnly);
    } else {
      mounts.push({ source: path, target: path, readOnly });
    }
  }
  for (const path of SYSTEM) borrow(path, true);
  for (const name of DEVICES) borrow(`/dev/${name}`, false);

  /** Where a path of the container lies on this machine: in the innermost mount above it, or else in the root. */
  function locate(path: string): string {
    const parent = mounts.findLast(({ target }) => isBelow(path, target));
    return parent ? parent.source + path.slice(parent.target.length) : join(root, path);
  }
  mounts.sort((a, b) => a.target.length - b.target.length);
  for (const folder of ["/proc", "/root", "/tmp", workingDir]) makePoint(locate(folder), true, dirname(dirname(dir)));
  for (const { source, target } of mounts)
    makePoint(locate(target), statSync(source).isDirectory(), dirname(dirname(dir)));

  const escape = (path: string) => path.replaceAll(" ", "\\040");
  const lines = [{ source: root, target: "", readOnly: readOnlyRoot }, ...mounts].map(
    ({ source, target, readOnly }) => `${escape(source)} ${escape(root + target)} none rbind${readOnly ? ",ro" : ""}\n`,
  );
  writeFileSync(join(dir, "fstab"), `${lines.join("")}proc ${escape(root)}/proc proc defaults\n`);
  return root;
}

function makePoint(path: string, isFolder: boolean, podFolder: string): void {
  if (existsSync(path)) return;
  if (!isBelow(path, podFolder)) throw new Error(`The rig would have to create ${path} on this machine.`);
  mkdirSync(isFolder ? path : dirname(path), { recursive: true });
  if (!isFolder) writeFileSync(path, "");
}
