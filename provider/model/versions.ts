/** What every runtime has installed. Libraries must work with these. */
export const PYTHON_VERSION = "3.14";
export const DEFAULT_SAIL_VERSION = "0.7.2";
export const PYSPARK_CLIENT_VERSION = "4.1.3";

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
