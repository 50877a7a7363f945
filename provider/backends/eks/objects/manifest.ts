import type { Address } from "../../../model/ids";
import { plain } from "../../../model/json";
import type { ObjectRef, WantedObject } from "../../../model/objects";
import { ownerLabels } from "../names";

interface Metadata {
  readonly labels?: Readonly<Record<string, string>>;
  readonly annotations?: Readonly<Record<string, string>>;
}

/** A Kubernetes object of `owner`. Like the API server, it keeps no empty annotations and no `undefined`. */
export function manifest(
  owner: Address,
  ref: ObjectRef,
  body: object,
  { labels, annotations = {} }: Metadata = {},
): WantedObject {
  const metadata = {
    labels: { ...ownerLabels(owner), ...labels },
    annotations: Object.keys(annotations).length > 0 ? annotations : undefined,
  };
  return { ...ref, state: plain({ metadata, ...body }) };
}
