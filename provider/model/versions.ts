import { gte } from "@renovatebot/pep440";

/** What every runtime has installed. Libraries must work with these. */
export const PYTHON_VERSION = "3.14";
export const DEFAULT_SAIL_VERSION = "0.7.2";
export const PYSPARK_CLIENT_VERSION = "4.1.3";

/** The oldest Python 3 that pysail and the PySpark client support. */
export const OLDEST_PYTHON_MINOR = 10;

/** A pre-release counts as the release that it leads to. */
export function sailIsAtLeast(version: string, release: string): boolean {
  return gte(version, `${release}.dev0`);
}

/** What to install in every runtime. The stock lock has the versions of boto3, and of all that these need. */
export function providedPackages(sailVersion: string): string[] {
  return [`pysail==${sailVersion}`, `pyspark-client==${PYSPARK_CLIENT_VERSION}`, "boto3"];
}

/** The distributions that a runtime brings, and those that would install a second copy of one. */
export const PROVIDED_PACKAGES: Readonly<Record<string, string>> = {
  pysail: "pysail",
  boto3: "boto3",
  pyspark: "pyspark",
  "pyspark-client": "pyspark",
  "pyspark-connect": "pyspark",
  "databricks-connect": "pyspark",
};

/** A distribution's name as package indexes compare it. */
export function normalizePackageName(name: string): string {
  return name.toLowerCase().replace(/[-_.]+/g, "-");
}
