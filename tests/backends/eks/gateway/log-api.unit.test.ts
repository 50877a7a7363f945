import { expect } from "expect";
import { formatRequest, parseRequest } from "../../../../provider/backends/eks/gateway/log-api";

describe("a request for logs", () => {
  const runtimeKey = "etl-0123456789";

  it("has the path that earlier releases send and serve", () => {
    for (const [page, url] of [
      ["logs", `/logs/${runtimeKey}?lines=20`],
      ["output", `/output/${runtimeKey}?from=20`],
    ] as const) {
      expect(formatRequest({ page, runtimeKey, count: 20 })).toBe(url);
      expect(parseRequest(url)).toEqual({ page, runtimeKey, count: 20 });
    }
  });

  it("is refused without a known page, a runtime's key and a whole number", () => {
    for (const url of [`/env/${runtimeKey}?lines=1`, "/logs/No_Key?lines=1", `/logs/${runtimeKey}?lines=-1`]) {
      expect(parseRequest(url)).toBeUndefined();
    }
  });
});
