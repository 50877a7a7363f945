import { quote, SailError } from "../errors";
import type { ResourceRecord } from "../records";
import type { CatalogSpec } from "../types.generated";

type Settings = Record<string, string | readonly string[] | undefined>;

/** Sail's names for the settings of each kind. */
function settingsOf(catalog: CatalogSpec, token: string | undefined, region: string | undefined): Settings {
  const { uri, warehouse } = catalog;
  switch (catalog.type) {
    case "glue":
      return { type: "glue", region: catalog.region ?? region, catalog_id: catalog.catalogId };
    case "iceberg-rest":
      return { type: "iceberg_rest", uri, warehouse, prefix: catalog.prefix, bearer_access_token: token };
    case "unity":
      return { type: "unity", uri, default_catalog: warehouse, token };
    case "onelake":
      return { type: "one_lake", url: warehouse, api: catalog.api, bearer_token: token };
    case "hive-metastore":
      return { type: "hive_metastore", uris: catalog.uris };
    case "memory":
      return { type: "memory", initial_database: ["default"] };
  }
}

/** Sail reads a TOML-like string. Every escape that JSON writes is one of TOML's, which also wants DEL escaped. */
function sailString(text: string): string {
  return JSON.stringify(text).replaceAll("\x7f", "\\u007f");
}

function inlineTable(settings: Settings): string {
  const pairs = Object.entries(settings).flatMap(([key, value]) => {
    if (value === undefined) return [];
    return `${key}=${typeof value === "string" ? sailString(value) : `[${value.map(sailString).join(",")}]`}`;
  });
  return `{${pairs.join(",")}}`;
}

function catalogsOf(listed: readonly CatalogSpec[], { resolved }: ResourceRecord<"cluster">): readonly CatalogSpec[] {
  if (listed.length > 0 || resolved.glueDatabase === undefined) return listed;
  return [{ type: "glue", name: "glue", databases: [resolved.glueDatabase] }];
}

/** Sail's settings for the catalogs. With none listed, a cluster that has a Glue database gives that. */
export function catalogSettings(
  chosen: { readonly catalogs: readonly CatalogSpec[]; readonly defaultCatalog?: string },
  cluster: ResourceRecord<"cluster">,
  secretValue: (id: string) => string,
): Record<string, string> {
  const catalogs = catalogsOf(chosen.catalogs, cluster);
  const { defaultCatalog = catalogs.length === 1 ? catalogs[0]?.name : undefined } = chosen;
  const preferred = catalogs.find(({ name }) => name === defaultCatalog);
  if (defaultCatalog !== undefined && !preferred) {
    throw new SailError("catalog.not_found", {
      field: "defaultCatalog",
      problem: `The profile has no catalog ${quote(defaultCatalog)}.`,
      fix: "Name one of its catalogs, or give the job catalogs of its own.",
    });
  }
  const tables = catalogs.map((catalog) => {
    const token = catalog.token && secretValue(catalog.token.secret);
    return inlineTable({ name: catalog.name, ...settingsOf(catalog, token, cluster.spec.eks?.region) });
  });
  // Sail starts in the database "default", which a role that is limited to others cannot read.
  const database = preferred?.databases?.includes("default") ? undefined : preferred?.databases?.[0];
  return {
    ...(tables.length > 0 && { SAIL_CATALOG__LIST: `[${tables.join(",")}]` }),
    // Quoted, or a catalog named "true" would be read as a boolean.
    ...(preferred && { SAIL_CATALOG__DEFAULT_CATALOG: sailString(preferred.name) }),
    ...(database !== undefined && { SAIL_CATALOG__DEFAULT_DATABASE: `[${sailString(database)}]` }),
  };
}
