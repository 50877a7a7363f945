import { expect } from "expect";
import { formatId, keyFor, parseId, tryParseId } from "../../provider/model/ids";
import { parseImage } from "../../provider/model/images";

describe("ids", () => {
  it("hold the location, whatever characters a folder has", () => {
    const ids = ["eks:123456789012:us-east-1:data:main-1", "local:/a:b/profile/c ü:main-1/profile/etl-2"];
    expect(ids.map((id) => formatId(tryParseId(id)))).toEqual(ids);
    expect(parseId(ids[1], "profile")).toEqual({
      location: { type: "local", dir: "/a:b/profile/c ü" },
      ...{ cluster: "main-1", kind: "profile", key: "etl-2" },
    });
  });

  it("cannot point outside their cluster", () => {
    const bad = [
      "",
      "local:relative:a",
      "local:/a:..",
      "local:/a:b/profile/../c",
      "local:/a:b/cluster/c",
      "eks:1:r:c:k",
    ];
    expect(bad.filter((id) => tryParseId(id))).toEqual([]);
  });

  it("get keys that are short, safe and the same in every release", () => {
    expect(keyFor("scope", "profile", "ETL large!", 0)).toBe("etl-large-2a65adb161");
    expect(keyFor("scope", "profile", "日本語", 0)).toMatch(/^profile-[0-9a-f]{10}$/);
    expect(keyFor("scope", "profile", "x".repeat(255), 0)).toHaveLength(31);
  });
});

describe("image names", () => {
  const digest = `sha256:${"a".repeat(64)}`;
  const cases = [
    ["python", { registry: "docker.io", repository: "library/python", tag: "latest" }],
    ["acme/sail:1", { registry: "docker.io", repository: "acme/sail", tag: "1" }],
    ["localhost:5000/a/b", { registry: "localhost:5000", repository: "a/b", tag: "latest" }],
    [`ghcr.io/a@${digest}`, { registry: "ghcr.io", repository: "a", digest }],
    [`ghcr.io/a:1@${digest}`, { registry: "ghcr.io", repository: "a", tag: "1", digest }],
  ];
  for (const [name, parts] of cases) {
    it(`reads ${name.slice(0, 30)} as a container runtime does`, () => expect(parseImage(name)).toEqual(parts));
  }
});
