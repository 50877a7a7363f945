// The ESLint rule that keeps imports pointing down. docs/architecture.md draws the layers.
import path from "node:path";

const root = path.dirname(import.meta.dirname);

const PULUMI = /^@pulumi\//;
const SERVICES = /^(@aws-sdk|@smithy|@kubernetes)\//;
const HTTP_CLIENTS = /^(node:)?(https?|undici)$/;
const PURE =
  /^(node:(crypto|path|url)|ajv|fastest-levenshtein|pip-requirements-js|@renovatebot\/pep440|yaml|smol-toml)$/;

/** The first entry whose folder holds a file is its layer. `uses` lists the other layers that it may import. */
const LAYERS = [
  { name: "model", folder: "provider/model/", uses: [], allows: (name) => PURE.test(name) },
  { name: "runner", folder: "provider/runner/", uses: ["model"], refuses: [PULUMI, SERVICES, HTTP_CLIENTS] },
  {
    name: "local backend",
    folder: "provider/backends/local/",
    uses: ["model", "runner", "backends"],
    refuses: [PULUMI, SERVICES],
  },
  { name: "EKS backend", folder: "provider/backends/eks/", uses: ["model", "runner", "backends"], refuses: [PULUMI] },
  { name: "backends", folder: "provider/backends/", uses: ["model", "runner"], refuses: [PULUMI, SERVICES] },
  {
    name: "control plane",
    folder: "provider/control-plane/",
    uses: ["model", "backends", "local backend", "EKS backend"],
    refuses: [PULUMI, SERVICES, HTTP_CLIENTS],
  },
  {
    name: "gateway",
    folder: "provider/gateway/",
    uses: ["model", "runner", "backends", "local backend", "EKS backend", "control plane"],
    refuses: [PULUMI, SERVICES],
  },
  {
    name: "adapters",
    folder: "provider/pulumi/",
    uses: ["model", "backends", "control plane"],
    refuses: [SERVICES, HTTP_CLIENTS],
  },
  {
    name: "CLI",
    folder: "provider/cli/",
    uses: ["model", "backends", "control plane"],
    refuses: [PULUMI, SERVICES, HTTP_CLIENTS],
  },
  {
    name: "SDK",
    folder: "sdk/",
    uses: ["model", "backends", "control plane", "adapters"],
    refuses: [SERVICES, HTTP_CLIENTS],
  },
];

function layerOf(file) {
  const relative = `${path.relative(root, file).split(path.sep).join("/")}/`;
  return LAYERS.find(({ folder }) => relative.startsWith(folder));
}

function isAllowed(layer, file, name) {
  if (!name.startsWith(".")) return layer.allows?.(name) ?? !layer.refuses.some((pattern) => pattern.test(name));
  const target = layerOf(path.resolve(path.dirname(file), name));
  return target === layer || layer.uses.includes(target?.name);
}

export const importRule = {
  meta: { type: "problem", schema: [] },
  create(context) {
    const layer = layerOf(context.filename);
    const check = (node, source) => {
      if (!source) return;
      if (!layer) context.report({ node, message: "This file is in no layer. Add one to scripts/import-rule.mjs." });
      else if (typeof source.value !== "string" || !isAllowed(layer, context.filename, source.value)) {
        context.report({ node, message: `The ${layer.name} may not import ${context.sourceCode.getText(source)}.` });
      }
    };
    const refuseGlobal = (node) => context.report({ node, message: `The ${layer.name} may not use ${node.name}.` });
    return {
      "ImportDeclaration, ImportExpression, ExportAllDeclaration, ExportNamedDeclaration": (node) =>
        check(node, node.source),
      "CallExpression[callee.name='require']": (node) => check(node, node.arguments[0]),
      "CallExpression > Identifier.callee[name='fetch']": (node) => layer?.name === "EKS backend" || refuseGlobal(node),
      "MemberExpression > Identifier.object[name=/^(process|Date|console)$/]": (node) =>
        layer?.name === "model" && refuseGlobal(node),
    };
  },
};
