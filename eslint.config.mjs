import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";
import { importRules } from "./scripts/import-rule.mjs";

export default [
  { ignores: ["dist/"] },
  js.configs.recommended,
  ...typescript.configs.recommended,
  { languageOptions: { globals: globals.node }, rules: { eqeqeq: "error" } },
  { files: ["**/*.cjs", "examples/**/*.js"], rules: { "@typescript-eslint/no-require-imports": "off" } },
  { files: ["tests/**"], languageOptions: { globals: globals.mocha } },
  ...typescript.configs.recommendedTypeChecked.map((config) => ({ ...config, files: ["{provider,sdk}/**/*.ts"] })),
  {
    files: ["{provider,sdk}/**/*.ts"],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    plugins: { sail: { rules: importRules } },
    rules: { "sail/layers": "error", "sail/no-cycles": "error" },
  },
  {
    files: ["provider/cli/**"],
    rules: { "no-restricted-properties": ["error", { property: "owned", message: "That is for Pulumi's hooks." }] },
  },
  // The SDKs that the EKS component imports are not in node_modules, so tests/sdk/eks checks its types.
  { ...typescript.configs.disableTypeChecked, files: ["sdk/nodejs/eks/**"] },
];
