import type { CatalogSpec } from "./types.generated";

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
export function sailString(text: string): string {
  return JSON.stringify(text).replaceAll("\x7f", "\\u007f");
}

function inlineTable(settings: Settings): string {
  const pairs = Object.entries(settings).flatMap(([key, value]) => {
    if (value === undefined) return [];
    return `${key}=${typeof value === "string" ? sailString(value) : `[${value.map(sailString).join(",")}]`}`;
  });
  return `{${pairs.join(",")}}`;
}

/** The value of `SAIL_CATALOG__LIST`. `region` is the default for Glue. */
export function catalogList(
  catalogs: readonly CatalogSpec[],
  region: string | undefined,
  secretValue: (id: string) => string,
): string {
  const tables = catalogs.map((catalog) => {
    const token = catalog.token && secretValue(catalog.token.secret);
    return inlineTable({ name: catalog.name, ...settingsOf(catalog, token, region) });
  });
  return `[${tables.join(",")}]`;
}
