import os from "node:os";
import type { Settings } from "../model/settings";
import type { CheckContext } from "../schema/fields";

/** What this process tells a check of inputs: its folders, and the region of its settings or its environment. */
export function checkContext({ aws }: Settings): CheckContext {
  const region = aws.region || process.env.AWS_REGION || process.env.AWS_DEFAULT_REGION || undefined;
  return { baseDir: process.cwd(), homeDir: os.homedir(), region };
}
