import type { Direction, Facts } from "./facts";

interface Property {
  readonly type?: string;
  readonly $ref?: string;
  readonly oneOf?: Property[];
  readonly items?: Property;
  readonly additionalProperties?: Property;
  readonly secret?: boolean;
}

interface Shape {
  readonly properties?: Record<string, Property>;
  readonly required?: string[];
  readonly inputProperties?: Record<string, Property>;
  readonly requiredInputs?: string[];
  readonly enum?: { value: unknown }[];
}

/** The parts of a Pulumi package schema from which SDKs are generated. */
export interface Schema {
  readonly config: { variables: Record<string, Property> };
  readonly provider: Shape;
  readonly resources: Record<string, Shape>;
  readonly types: Record<string, Shape>;
}

export function addSchema(facts: Facts, schema: Schema): void {
  const seen = new Set<string>();

  function addProperty(path: string, property: Property, direction: Direction): void {
    const token = property.$ref?.replace("#/types/", "");
    facts.add(path, property.type, token, property.secret === true && "secret");
    for (const each of property.oneOf ?? []) addProperty(path, each, direction);
    if (property.items) addProperty(`${path}[]`, property.items, direction);
    if (property.additionalProperties) addProperty(`${path}{}`, property.additionalProperties, direction);
    const shape = token && schema.types[token];
    if (!shape || seen.has(`${direction} ${token}`)) return;
    seen.add(`${direction} ${token}`);
    facts.add(`schema ${token}`, ...(shape.enum ?? []).map(({ value }) => JSON.stringify(value)));
    addMembers(`schema ${token}`, shape.properties, shape.required, direction);
  }

  function addMembers(
    path: string,
    members: Shape["properties"],
    required: Shape["required"],
    direction: Direction,
  ): void {
    facts.add(path);
    for (const [name, property] of Object.entries(members ?? {})) {
      facts.addMember(`${path}.${name}`, direction, required?.includes(name) ?? false);
      addProperty(`${path}.${name}`, property, direction);
    }
  }

  addMembers("schema config", schema.config.variables, [], "in");
  for (const [token, shape] of Object.entries({ provider: schema.provider, ...schema.resources })) {
    addMembers(`schema ${token} inputs`, shape.inputProperties, shape.requiredInputs, "in");
    addMembers(`schema ${token} outputs`, shape.properties, shape.required, "out");
  }
}
