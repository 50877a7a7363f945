import path from "node:path";
import { fileURLToPath } from "node:url";
import { expect } from "expect";
import * as fc from "fast-check";
import { durationSeconds, formatDuration } from "../../provider/model/durations";
import { formatId, isKey, keyFor, parseId } from "../../provider/model/ids";
import { parseImage, parseMirror, pinnedName } from "../../provider/model/images";
import { bucketStatements, policy, policyText } from "../../provider/model/aws/policies";
import { formatToken, profileKeyOf } from "../../provider/model/tokens";
import { formatS3Uri, normalizeTargetUri, parseS3Uri, webUrl } from "../../provider/model/uris";
import { faultSuite } from "../faults/support/seed";
import { anyText, attempt, CONTEXT, forAccepted, near, runs } from "../support/fuzz";

const word = fc.stringMatching(/^[a-z][a-z0-9]{2,8}$/);
const words = (joint, least = 1) => fc.array(word, { minLength: least, maxLength: 3 }).map((all) => all.join(joint));

faultSuite("fuzzed ids", () => {
  const key = anyText.map((name) => keyFor("scope", "profile", name, 0));
  const location = fc.oneof(
    anyText.map((text) => ({ type: "local", dir: `/${text.replaceAll("\0", "")}` })),
    word.map((clusterName) => ({ type: "eks", account: "123456789012", region: "us-east-1", clusterName })),
  );
  const id = fc.record({ location, cluster: key, kind: fc.constant("profile"), key }, { noNullPrototype: true });

  it("are read back as they were written, from any folder", async () => {
    await fc.assert(
      fc.property(id, (each) => expect(parseId(formatId(each), "profile")).toEqual(each)),
      runs(),
    );
  });

  it("have one spelling, and keys that are safe in a path", async () => {
    await forAccepted(
      near(id.map(formatId)),
      (text) => parseId(text, "profile"),
      (parsed, text) => {
        expect(formatId(parsed)).toBe(text);
        expect(`${parsed.cluster} ${parsed.key}`).toMatch(/^[a-z0-9-]{1,40} [a-z0-9-]{1,40}$/);
      },
    );
  });

  it("give any name a key that fits a label, a namespace and a bucket with our longest additions", async () => {
    await fc.assert(
      fc.property(near(words(" ")), fc.nat(), (name, slot) => {
        const made = keyFor("scope", "notebook", name, slot);
        expect(isKey(made)).toBe(true);
        expect(`sail-${made}-123456789012`).toMatch(/^[a-z0-9][a-z0-9-]{1,61}[a-z0-9]$/);
        expect(profileKeyOf(formatToken(made, Buffer.from(`${name}.`)))).toBe(made);
      }),
      runs(),
    );
  });

  it("never repeat what was given in place of a secret's id", async () => {
    await fc.assert(
      fc.property(anyText, (text) => expect(() => parseId(`hunter2${text}`, "secret")).toThrow(/^(?!.*hunter2)/s)),
      runs(100),
    );
  });
});

faultSuite("fuzzed durations", () => {
  const UNITS = { d: 86_400, h: 3600, m: 60, s: 1 };
  const count = fc.nat(999_999_999);
  const parts = fc.record({ d: count, h: count, m: count, s: count }, { requiredKeys: [] });
  const textOf = (each) =>
    Object.keys(UNITS)
      .flatMap((unit) => (unit in each ? `${each[unit]}${unit}` : []))
      .join("");

  it("are the sum of their parts, and nothing else is one", async () => {
    await forAccepted(near(parts.map(textOf)), durationSeconds, (seconds, text) => {
      const pieces = text.split(/(?<=[dhms])/);
      expect(pieces.filter((piece) => !/^[0-9]+[dhms]$/.test(piece))).toEqual([]);
      expect(seconds).toBe(pieces.reduce((sum, piece) => sum + parseInt(piece) * UNITS[piece.at(-1)], 0));
      expect(Number.isSafeInteger(seconds)).toBe(true);
    });
  });

  it("are written in a form that we and Karpenter read back", async () => {
    await fc.assert(
      fc.property(fc.nat(366 * 86_400), (seconds) => {
        expect(formatDuration(seconds)).toMatch(/^([0-9]+[smh])+$/);
        expect(durationSeconds(formatDuration(seconds))).toBe(seconds);
      }),
      runs(),
    );
  });
});

faultSuite("fuzzed URIs", () => {
  const s3Uri = fc
    .tuple(fc.constantFrom("s3", "s3a", "S3"), word, words("/", 0))
    .map(([scheme, bucket, key]) => `${scheme}://${bucket}/${key}`);

  it("of S3 keep their key to the character, and have a normal form", async () => {
    await forAccepted(near(s3Uri), parseS3Uri, (parsed, text) => {
      expect(text.slice(text.indexOf("://")).replace(/\/+$/, "")).toBe(formatS3Uri(parsed).slice("s3".length));
      expect(parseS3Uri(formatS3Uri(parsed))).toEqual(parsed);
      expect(parsed.key.split("/")).not.toContain("..");
      expect(Buffer.byteLength(parsed.key)).toBeLessThanOrEqual(1024);
    });
  });

  it("of S3 put no wildcard or variable of their own into a policy", async () => {
    await forAccepted(near(s3Uri), parseS3Uri, ({ bucket, key }, uri) => {
      const text = policyText(policy(bucketStatements({ uri, access: ["read"] }, "aws")));
      const pattern = JSON.parse(text).Statement[0].Resource.at(-1);
      const asIamReadsIt = pattern.replace(/\$\{([*?$])\}|[*?$]/g, (_all, escaped) => escaped ?? "<any>");
      expect(text).toMatch(/^[ -~]+$/);
      expect(asIamReadsIt).toBe(`arn:aws:s3:::${bucket}/${key && `${key}/`}<any>`);
    });
  });

  it("of folders become absolute, and then stay as they are", async () => {
    const folder = fc
      .tuple(fc.constantFrom("/", "./", "../", "~/", "file:///", "file://localhost/"), words("/"))
      .map((all) => all.join(""));
    await forAccepted(
      near(folder),
      (text) => normalizeTargetUri(text, CONTEXT),
      (uri) => {
        expect(path.resolve(fileURLToPath(uri))).toBe(fileURLToPath(uri));
        expect(normalizeTargetUri(uri, CONTEXT)).toBe(uri);
      },
    );
  });

  it("never have their password accepted where it would be stored, or shown in a refusal", async () => {
    const parsers = [
      parseS3Uri,
      parseImage,
      parseMirror,
      (text) => normalizeTargetUri(text, CONTEXT),
      webUrl({ credentials: false }),
    ];
    await fc.assert(
      fc.property(fc.constantFrom("s3", "https", "file", "ftp"), word, near(words("/")), (scheme, user, rest) => {
        for (const parse of parsers)
          expect(() => parse(`${scheme}://${user}:hunter2@host/${rest}`)).toThrow(/^(?!.*hunter2)/s);
      }),
      runs(200),
    );
  });
});

faultSuite("fuzzed image names", () => {
  const DIGEST = `sha256:${"a".repeat(64)}`;
  const host = fc.constantFrom(
    "ghcr.io",
    "localhost:5000",
    "example.com:65536",
    "10.0.0.1",
    "10.0.0.256",
    "index.docker.io",
  );
  const image = fc.tuple(fc.option(host), words("/"), fc.constantFrom("", ":1.2", `@${DIGEST}`, `:v1@${DIGEST}`));

  it("lead to their own registry and repository, also once pinned", async () => {
    const names = image.map(([registry, repository, rest]) => `${registry ? `${registry}/` : ""}${repository}${rest}`);
    await forAccepted(near(names), parseImage, ({ registry, repository, tag, digest }, source) => {
      const address = `/v2/${repository}/manifests/${digest ?? tag}`;
      expect(new URL(`https://${registry}${address}`)).toMatchObject({ pathname: address, username: "", search: "" });
      expect(parseImage(pinnedName({ source, digest: DIGEST }))).toEqual({ registry, repository, digest: DIGEST });
    });
  });

  it("under a mirror are that mirror's", async () => {
    const mirrors = fc.tuple(host, words("/", 0)).map((all) => all.join("/"));
    await forAccepted(near(mirrors), parseMirror, (mirror) => {
      const { registry, repository } = parseImage(`${mirror}/library/python:3.14-slim`);
      expect(`${registry}/${repository}`).toBe(`${mirror.replace(/^index\.(?=docker\.io(\/|$))/, "")}/library/python`);
    });
  });
});

faultSuite("any text", () => {
  it("is read or refused by each parser, and never crashes one", async () => {
    const parsers = [
      (text) => parseId(text, "cluster"),
      durationSeconds,
      parseS3Uri,
      parseImage,
      parseMirror,
      webUrl({ credentials: true }),
      (text) => normalizeTargetUri(text, CONTEXT),
    ];
    await fc.assert(
      fc.property(fc.constantFrom("", "s3://abc/", "file:///", "local:/", "https://", "/"), anyText, (start, text) => {
        for (const parse of parsers) attempt(() => parse(start + text));
      }),
      runs(),
    );
  });
});
