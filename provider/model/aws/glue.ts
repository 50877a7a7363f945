import { partitionOf } from "./arns";
import type { EksLocation } from "../ids";
import type { Statement } from "./policies";
import type { CatalogSpec } from "../types.generated";

const TABLE_ACTIONS = [
  "glue:CreateTable",
  "glue:DeleteTable",
  "glue:GetDatabase",
  "glue:GetDatabases",
  "glue:GetTable",
  "glue:GetTables",
  "glue:UpdateTable",
];

/** The Glue database of a cluster's default catalog. SQL can name it without quotes. */
export function defaultDatabaseName(clusterKey: string): string {
  return `sail_${clusterKey.replaceAll("-", "_")}`;
}

/** The Glue catalogs of a profile. One with no catalogs at all has the cluster's own database. */
export function glueCatalogs(catalogs: readonly CatalogSpec[], clusterKey: string): CatalogSpec[] {
  if (catalogs.length === 0) return [{ type: "glue", name: "glue", databases: [defaultDatabaseName(clusterKey)] }];
  return catalogs.filter(({ type }) => type === "glue");
}

/** The ARN prefix of a Glue catalog, which is one for each account and region. */
export function gluePrefix({ region, catalogId }: CatalogSpec, location: EksLocation): string {
  return `arn:${partitionOf(location.region)}:glue:${region ?? location.region}:${catalogId ?? location.account}`;
}

/** The calls that Sail makes on a Glue catalog. They reach tables' definitions, and never their data. */
export function glueStatement(catalog: CatalogSpec, location: EksLocation): Statement {
  const prefix = gluePrefix(catalog, location);
  const databases = catalog.databases ?? ["*"];
  const Resource = [
    `${prefix}:catalog`,
    ...databases.flatMap((name) => [`${prefix}:database/${name}`, `${prefix}:table/${name}/*`]),
  ];
  // Nobody may drop a database: that would take tables with it that other engines and teams rely on.
  return {
    Effect: "Allow",
    Action: catalog.databases ? TABLE_ACTIONS : ["glue:CreateDatabase", ...TABLE_ACTIONS],
    Resource,
  };
}
