import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { asSailError, type Problem, quote } from "../model/errors";
import { checkRequirementsFile } from "../model/libraries/requirements";
import { MAX_FILE_BYTES } from "../model/runtimes/job-files";
import { decodeFile, decodeText } from "../model/text-files";
import { readYamlFile, type YamlFile } from "../yaml/read";
import { MAX_YAML_MIB } from "../yaml/tree";
import { readUserFile } from "./user-files";

export const YAML_FILE_INVALID = "catalogue.invalid";

function checkFile(file: string): readonly Problem[] {
  const unusable = (why: string, fix: string): Problem[] => [{ problem: `${quote(file)} ${why}.`, fix }];
  try {
    fs.accessSync(file, fs.constants.R_OK);
  } catch {
    return unusable("does not exist, or cannot be read", "Correct the path. It starts at the catalogue's folder.");
  }
  const stats = fs.statSync(file);
  if (!stats.isFile()) return unusable("is not a file", "Name a file.");
  if (stats.size > MAX_FILE_BYTES) return unusable("is over 256 MiB", "Put it in S3, and give its URI.");
  try {
    if (/\.(txt|in)$/.test(file)) checkRequirementsFile(decodeText(fs.readFileSync(file)), path.basename(file));
    return [];
  } catch (error) {
    return asSailError(error).problems;
  }
}

/** Throws only if the file cannot be read as text. */
export function loadYamlFile(file: string): YamlFile {
  const { text } = decodeFile(readUserFile(file, MAX_YAML_MIB, YAML_FILE_INVALID), file, YAML_FILE_INVALID);
  const baseDir = path.resolve(path.dirname(file));
  // Any region will do for the check. The resource itself gets the stack's.
  const context = { baseDir, homeDir: os.homedir(), region: "us-east-1" };
  return readYamlFile(text, { file, context, fromProgram: path.relative(process.cwd(), baseDir), checkFile });
}
