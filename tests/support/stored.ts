// Reads and writes the text of a cluster's records by hand, without going through the product.
import fs from "node:fs";
import path from "node:path";
import { parseId } from "../../provider/model/ids";
import { baseNameOf, kubectl, kubeObject } from "./cloud";

export interface Stored {
  readonly kind: string;
  readonly key: string;
  readonly inVault?: boolean;
  readonly text?: string;
}

const DATA_KEY = "record.json";

function inFolder(home: string) {
  const where = ({ kind, key, inVault }: Stored) => path.join(home, inVault ? "vault" : "records", kind, `${key}.json`);
  return {
    where,
    read: (records: Stored[]) => records.map((record) => ({ ...record, text: fs.readFileSync(where(record), "utf8") })),
    write(records: Stored[]) {
      for (const record of records) {
        fs.mkdirSync(path.dirname(where(record)), { recursive: true });
        fs.writeFileSync(where(record), record.text);
      }
    },
    remove: (records: Stored[]) => records.forEach((record) => fs.rmSync(where(record), { force: true })),
  };
}

function inNamespace(namespace: string, cluster: string) {
  const kindOf = ({ inVault }: Stored) => (inVault ? "Secret" : "ConfigMap");
  const nameOf = ({ kind, key }: Stored) => `${kind}.${key}`;
  const encodingOf = ({ inVault }: Stored) => (inVault ? "base64" : "utf8");
  function finder() {
    const { items } = kubeObject(`configmaps,secrets -n ${namespace} -l pulumi-sail/record`);
    return (record: Stored) =>
      items.find(({ kind, metadata }) => kind === kindOf(record) && metadata.name === nameOf(record));
  }
  return {
    where: (record: Stored) => `${kindOf(record)} ${namespace}/${nameOf(record)}`,
    read(records: Stored[]) {
      const find = finder();
      const textOf = (record) => Buffer.from(find(record).data[DATA_KEY], encodingOf(record)).toString();
      return records.map((record) => ({ ...record, text: textOf(record) }));
    },
    write(records: Stored[]) {
      const find = finder();
      const items = records.map((record) => ({
        apiVersion: "v1",
        kind: kindOf(record),
        metadata: {
          name: nameOf(record),
          namespace,
          labels: find(record)?.metadata.labels ?? {
            "pulumi-sail/cluster": cluster,
            "pulumi-sail/record": record.kind,
          },
        },
        data: { [DATA_KEY]: Buffer.from(record.text).toString(encodingOf(record)) },
      }));
      kubectl("apply --server-side --force-conflicts --validate=false -f -", { apiVersion: "v1", kind: "List", items });
    },
    remove(records: Stored[]) {
      const names = records.map((record) => `${kindOf(record)}/${nameOf(record)}`);
      kubectl(`delete ${names.join(" ")} -n ${namespace} --ignore-not-found`);
    },
  };
}

export function storedIn(cluster) {
  const { location, key } = parseId(cluster.id, "cluster");
  return location.type === "local" ? inFolder(path.join(location.dir, key)) : inNamespace(baseNameOf(cluster), key);
}

/** The record of a resource. */
export function recordOf({ id }): Stored {
  const [key, kind = "cluster"] = id.split(":").at(-1).split("/").reverse();
  return { kind, key };
}
