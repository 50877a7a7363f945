// A profile whose targets have URIs that are hard to quote, and the variables that it must give.
import { savedProfile } from "../support/jobs";

const URIS = {
  dollars: "s3://acme-lake/$HOME/$(touch ran)/`id`/a$$b #1",
  single: "s3://acme-lake/o'neil",
  double: 's3://acme-lake/"quoted" é',
  "all-of.them": "s3://acme-lake/it's \"x\" ${HOME} $& \\n\\' \\",
};
export const targets = (uris) =>
  Object.fromEntries(Object.entries(uris).map(([name, uri]) => [name, { id: name, uri, access: ["read"] }]));
export const etl = savedProfile({ targets: targets(URIS) });
export const VARIABLES = {
  SPARK_REMOTE: etl.sparkRemote,
  DATA_TARGET_DOLLARS: URIS.dollars,
  DATA_TARGET_SINGLE: URIS.single,
  DATA_TARGET_DOUBLE: URIS.double,
  DATA_TARGET_ALL_OF_THEM: URIS["all-of.them"],
};
