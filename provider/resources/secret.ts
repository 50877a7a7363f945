import { describeResource } from "../schema/description";
import { field } from "../schema/fields";
import { parseVariableValue } from "./compute-profile/env";
import { version } from "./outputs";

export const secret = describeResource({
  name: "Secret",
  kind: "secret",
  subject: "secret",
  doc: "A value for `env` and catalog tokens. It is read when a runtime starts, so rotating it needs no other edit.",
  example: 'const key = new sail.Secret("api-key", { clusterId: cluster.id, value: config.requireSecret("apiKey") });',
  inputs: {
    value: field.string({
      doc: "The value. It is encrypted in Pulumi's state even if given as a plain string, and is never an output.",
      required: true,
      sensitive: true,
      writeOnly: true,
      parse: parseVariableValue,
    }),
  },
  outputs: { version: version("Rises with each new value.") },
  outputsOf: ({ record }) => ({ version: record.version }),
});
