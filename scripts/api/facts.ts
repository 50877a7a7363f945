/** What is true of each public name, as a map from the name's path to short facts. */
export type Snapshot = Record<string, string[]>;

/** Whether a value is one that users give or one that they get. */
export type Direction = "in" | "out";

/** Users must give it. This is the one fact that breaks them by appearing, rather than by going. */
export const NEEDED = "needed";
/** Users can count on getting it. */
export const ALWAYS = "always there";

export class Facts {
  private readonly byPath = new Map<string, Set<string>>();

  add(path: string, ...facts: (string | false | undefined)[]): void {
    this.byPath.set(
      path,
      new Set([...(this.byPath.get(path) ?? []), ...facts.filter((fact) => typeof fact === "string")]),
    );
  }

  /** A member of an object, or a parameter. */
  addMember(path: string, direction: Direction, isRequired: boolean): void {
    this.add(path, isRequired && (direction === "in" ? NEEDED : ALWAYS));
  }

  snapshot(): Snapshot {
    const paths = [...this.byPath.keys()].sort();
    return Object.fromEntries(paths.map((path) => [path, [...(this.byPath.get(path) ?? [])].sort()]));
  }
}

function parentOf(path: string): string {
  return path.replace(/[ .][^ .]*$/, "");
}

/** The changes that could stop a program, a script or a stack that works with `before`. */
export function breaks(before: Snapshot, after: Snapshot): string[] {
  const lost = Object.entries(before).flatMap(([path, facts]) => {
    const now = after[path];
    if (!now) return after[parentOf(path)] || !before[parentOf(path)] ? [`${path} is gone`] : [];
    return facts.filter((fact) => fact !== NEEDED && !now.includes(fact)).map((fact) => `${path} has lost: ${fact}`);
  });
  const demanded = Object.entries(after)
    .filter(([path, facts]) => facts.includes(NEEDED) && !before[path]?.includes(NEEDED) && before[parentOf(path)])
    // An instance of a class has its members from the constructor, even where the user hands it back.
    .filter(([path]) => !["type", "value"].every((fact) => before[parentOf(path)]?.includes(fact)))
    .map(([path]) => `${path} must now be given`);
  return [...lost, ...demanded];
}
