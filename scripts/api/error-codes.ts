import fs from "node:fs";
import path from "node:path";
import { descriptions } from "../../provider/model/resources";

/** Where a code is certain to stand. Its first part then marks the other codes, which helpers pass along. */
const RAISED = /(?:SailError|Failure|refuse|ending)\(\s*["`]([a-z_]+)\.|\bcode"?: ["`]([a-z_]+)\./g;
/** `"a.b"`, or with one part computed, or in brackets at the end of a message. */
const DOTTED =
  /(?<!source: \[)(?:"|`(?=\S*\$)| \[(?=\S+\]`))([a-z_]+|\$\{[^}]*(?:subject|kind)\})\.([a-z_]+|\$\{code\})(?:"|`|\]`)/g;
const FILE_ENDINGS = ["cjs", "js", "json", "log", "pth", "py", "toml", "txt"];

/** Such as `local.dir`. */
function isInput(parent: string, name: string): boolean {
  const field = descriptions.cluster.inputs.fields[parent];
  return field?.type === "object" && name in field.fields;
}

function sourcesUnder(checkout: string): string[] {
  const names = ["provider", "sdk"].flatMap((folder) =>
    fs
      .readdirSync(path.join(checkout, folder), { recursive: true, encoding: "utf8" })
      .map((name) => path.join(checkout, folder, name)),
  );
  return names.filter((name) => /(?<!\.generated)\.(ts|py)$/.test(name)).map((name) => fs.readFileSync(name, "utf8"));
}

/** Every error code in the source. `*.invalid` stands for that code of each resource, and `bolt.*` for a whole family. */
export function errorCodes(checkout: string): string[] {
  const text = sourcesUnder(checkout).join("\n");
  const families = new Set(["*", ...[...text.matchAll(RAISED)].map(([, one, other]) => one ?? other)]);
  for (const [, family] of text.matchAll(/return \["([a-z_]+)\.[a-z_]+",/g)) families.add(family);
  const subjects = Object.values(descriptions).map(({ subject }) => subject);
  const found = [...text.matchAll(DOTTED)]
    .map((match) => match.slice(1).map((part) => (part.startsWith("$") ? "*" : part)))
    .filter(
      ([family = "", name = ""]) => families.has(family) && !FILE_ENDINGS.includes(name) && !isInput(family, name),
    );
  const all = new Set(found.map((parts) => parts.join(".")));
  const general = found.map(([family = "", name]) => {
    if (subjects.includes(family) && all.has(`*.${name}`)) return `*.${name}`;
    return all.has(`${family}.*`) ? `${family}.*` : `${family}.${name}`;
  });
  return [...new Set(general)].sort();
}
