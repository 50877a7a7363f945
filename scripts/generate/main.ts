// Writes the files that come from the resource descriptions. With --check it only reports those that are stale.
import fs from "node:fs";
import path from "node:path";
import { format, resolveConfig } from "prettier";
import manifest from "../../package.json";
import { controlPlaneMethods } from "./control-plane";
import { reference } from "./reference";
import { packageSchema } from "./schema";
import { modelTypes, sdkResources, sdkSections } from "./typescript";
import { yamlSchema } from "./yaml-schema";

const files = {
  "provider/model/types.generated.ts": modelTypes(),
  "sdk/nodejs/resources.generated.ts": sdkResources(),
  "sdk/nodejs/sections.generated.ts": sdkSections(),
  "provider/control-plane/resources/methods.generated.ts": controlPlaneMethods(),
  "schema.json": packageSchema(manifest),
  "catalogue.schema.json": yamlSchema(),
  "docs/reference/resources.md": reference(),
};

async function main(): Promise<void> {
  for (const [name, draft] of Object.entries(files)) {
    const filepath = path.join(__dirname, "..", "..", name);
    const text = await format(draft, { ...(await resolveConfig(filepath)), filepath });
    if (fs.existsSync(filepath) && fs.readFileSync(filepath, "utf8") === text) continue;
    if (process.argv.includes("--check")) {
      console.error(`${name} is stale. Run: npm run generate`);
      process.exitCode = 1;
    } else {
      fs.writeFileSync(filepath, text);
      console.log(`Wrote ${name}`);
    }
  }
}

void main();
