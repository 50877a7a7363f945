import ts from "typescript";
import type { Direction, Facts } from "./facts";

/** Other packages' types are not ours to keep, and AWS's take many seconds to load. */
const FOLLOWED = /^(\.|@pulumi\/(pulumi|policy)$)/;

function programOf(files: string[]): ts.Program {
  const options = {
    strict: true,
    target: ts.ScriptTarget.ES2023,
    lib: ["lib.es2023.d.ts"],
    module: ts.ModuleKind.Preserve,
    types: [],
  };
  const host = ts.createCompilerHost(options);
  host.resolveModuleNameLiterals = (names, from) =>
    names.map(({ text }) =>
      FOLLOWED.test(text) ? ts.resolveModuleName(text, from, options, host) : { resolvedModule: undefined },
    );
  return ts.createProgram(files, options, host);
}

function isForeign({ declarations }: ts.Symbol): boolean {
  return declarations?.every((node) => node.getSourceFile().fileName.includes("/node_modules/")) ?? false;
}

/** Private or protected, or marked `@internal`, which keeps it out of the published declarations. */
function isHidden({ valueDeclaration: node }: ts.Symbol): boolean {
  if (!node) return false;
  const isInternal = ts.getJSDocTags(node).some(({ tagName }) => tagName.text === "internal");
  return isInternal || (ts.getCombinedModifierFlags(node) & ts.ModifierFlags.NonPublicAccessibilityModifier) !== 0;
}

/** Spells each type out by structure, so that only the names that are exported have to stay. */
class Describer {
  private readonly exported = new Map<ts.Type, string>();
  private readonly described = new Set<string>();

  constructor(
    private readonly checker: ts.TypeChecker,
    private readonly facts: Facts,
  ) {}

  describeAll(exports: [path: string, symbol: ts.Symbol][]): void {
    const { checker, facts } = this;
    const types = exports.filter(([, { flags }]) => flags & ts.SymbolFlags.Type);
    for (const [path, symbol] of types) {
      const type = checker.getDeclaredTypeOfSymbol(symbol);
      facts.add(path, "type");
      if (type.flags & ts.TypeFlags.StructuredType && !this.exported.has(type)) this.exported.set(type, path);
    }
    for (const [path, symbol] of exports.filter(([, { flags }]) => flags & ts.SymbolFlags.Value)) {
      facts.add(path, "value");
      this.spellOut(path, checker.getTypeOfSymbol(symbol), "out", []);
    }
    // A type that no value leads to could be either.
    for (const [path, symbol] of types.filter(
      ([path]) => !this.described.has(`in ${path}`) && !this.described.has(`out ${path}`),
    )) {
      for (const direction of ["in", "out"] as const)
        this.spellOut(path, checker.getDeclaredTypeOfSymbol(symbol), direction, []);
    }
  }

  private describe(path: string, type: ts.Type, direction: Direction, above: ts.Type[]): void {
    const name = this.exported.get(type);
    if (name === undefined) return this.spellOut(path, type, direction, above);
    this.facts.add(path, name.replace(/.* /, ""));
    if (this.described.has(`${direction} ${name}`)) return;
    this.described.add(`${direction} ${name}`);
    this.spellOut(name, type, direction, []);
  }

  private spellOut(path: string, type: ts.Type, direction: Direction, above: ts.Type[]): void {
    const { checker, facts } = this;
    if (above.includes(type)) return facts.add(path, "recursive");
    const inner = (at: string, each: ts.Type): void => this.describe(at, each, direction, [...above, type]);
    if (type.isUnion()) return type.types.forEach((each) => inner(path, each));
    const output = type.isIntersection() && type.types.find((part) => part.getSymbol()?.name === "OutputInstance");
    if (output) return inner(path, output);
    if (type.flags & ts.TypeFlags.Undefined) return;
    if (!(type.flags & ts.TypeFlags.StructuredType)) return facts.add(path, checker.typeToString(type));

    const symbol = type.getSymbol();
    if (checker.isArrayType(type) || checker.isTupleType(type)) {
      return checker.getTypeArguments(type as ts.TypeReference).forEach((item) => inner(`${path}[]`, item));
    }
    if (symbol && isForeign(symbol) && !symbol.name.startsWith("__")) {
      facts.add(path, symbol.name.replace("OutputInstance", "Output"));
      const held = /^(Promise|OutputInstance)$/.test(symbol.name)
        ? checker.getTypeArguments(type as ts.TypeReference)
        : [];
      return held.forEach((each) => inner(path, each));
    }
    facts.add(path);
    for (const member of checker.getPropertiesOfType(type)) {
      if (isForeign(member) || isHidden(member) || member.name === "prototype") continue;
      facts.addMember(`${path}.${member.name}`, direction, !(member.flags & ts.SymbolFlags.Optional));
      inner(`${path}.${member.name}`, checker.getTypeOfSymbol(member));
    }
    for (const index of checker.getIndexInfosOfType(type)) inner(`${path}{}`, index.type);
    for (const signature of type.getCallSignatures())
      this.signature(`${path}()`, signature, direction, [...above, type]);
    for (const signature of type.getConstructSignatures())
      this.signature(`${path}.new()`, signature, direction, [...above, type]);
  }

  private signature(path: string, signature: ts.Signature, direction: Direction, above: ts.Type[]): void {
    const { checker, facts } = this;
    const given = direction === "out" ? "in" : "out";
    facts.add(path);
    signature.parameters.forEach((parameter, index) => {
      if (isHidden(parameter)) return;
      const node = parameter.valueDeclaration as ts.ParameterDeclaration | undefined;
      facts.addMember(
        `${path}.${index + 1}`,
        given,
        !!node && !node.dotDotDotToken && !checker.isOptionalParameter(node),
      );
      this.describe(`${path}.${index + 1}`, checker.getTypeOfSymbol(parameter), given, above);
    });
    this.describe(`${path}.result`, signature.getReturnType(), direction, above);
  }
}

/** `entries` has the source file of each module that users import. */
export function addTypes(facts: Facts, entries: Record<string, string>): void {
  const program = programOf(Object.values(entries));
  const checker = program.getTypeChecker();
  const exports = Object.entries(entries).flatMap(([name, file]) => {
    const source = program.getSourceFile(file);
    const module = source && checker.getSymbolAtLocation(source);
    if (!module) throw new Error(`${file} is not a module.`);
    return checker
      .getExportsOfModule(module)
      .map((symbol): [string, ts.Symbol] => [
        `${name} ${symbol.name}`,
        symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol,
      ]);
  });
  new Describer(checker, facts).describeAll(exports);
}
