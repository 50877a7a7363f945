import { Declared } from "../support/hooks";

/** The step that Pulumi would plan to get from one set of arguments to another. */
export async function step(kind, olds, news, config = {}) {
  const resource = new Declared(kind, "it");
  Object.assign(resource, { id: "id", state: { ...(await resource.plan(olds)).inputs, drift: [] } });
  return (await resource.configure(config).plan(news)).step;
}
