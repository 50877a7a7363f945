import path from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { badValue, quote } from "./errors";

/** What a relative path, or one that starts with `~`, starts from. */
export interface Folders {
  readonly baseDir: string;
  readonly homeDir: string;
}

export interface S3Location {
  readonly bucket: string;
  /** The key or prefix, with no slash at either end. Empty for the whole bucket. */
  readonly key: string;
}

export const LOOPBACK = "127.0.0.1";

const MAX_KEY_BYTES = 1024;

export function parseBucketName(name: string): string {
  const isValid =
    /^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$/.test(name) && !name.includes("..") && !/^\d+(\.\d+){3}$/.test(name);
  if (isValid) return name;
  throw badValue(
    // What stands before an @ is most likely a key pair.
    `${name.includes("@") ? "This" : quote(name)} is not the name of an S3 bucket.`,
    'A bucket\'s name has 3 to 63 lower-case letters, digits, dots and hyphens, such as "acme-lake".',
  );
}

/** Reads `s3://bucket/key`. As in the AWS CLI, the key is taken literally, with no percent-decoding. */
export function parseS3Uri(text: string): S3Location {
  const [, bucket, rest = ""] = /^s3[an]?:\/\/([^/]*)(?:\/(.*))?$/is.exec(text) ?? [];
  if (bucket === undefined)
    throw badValue(`${quote(text)} is not an S3 URI.`, 'Write it like "s3://acme-lake/events".');
  parseBucketName(bucket);
  const segments = rest.split("/");
  while (segments.at(-1) === "") segments.pop();
  const key = segments.join("/");
  if (segments.at(-1)?.startsWith("*")) {
    throw badValue(
      `${quote(text)} ends in a wildcard.`,
      `Remove ${quote(`/${segments.at(-1)}`)}: a prefix covers everything under it.`,
    );
  }
  if (segments.some((segment) => ["", ".", ".."].includes(segment)) || /\p{Cc}|\s$/u.test(key)) {
    throw badValue(
      `${quote(text)} has an empty, "." or ".." segment, a control character or a space at its end.`,
      "Write the prefix exactly as it is in S3.",
    );
  }
  if (Buffer.byteLength(key) > MAX_KEY_BYTES) {
    throw badValue(`The key is longer than the ${MAX_KEY_BYTES} bytes that S3 allows.`, "Use a shorter prefix.");
  }
  return { bucket, key };
}

export function formatS3Uri({ bucket, key }: S3Location): string {
  return key ? `s3://${bucket}/${key}` : `s3://${bucket}`;
}

export function isS3Uri(uri: string): boolean {
  return /^s3[an]?:\/\//i.test(uri);
}

export function absolutePath(text: string, { baseDir, homeDir }: Folders): string {
  if (text === "" || text.length > 1024 || /\p{Cc}/u.test(text)) {
    throw badValue(`${quote(text)} is not a path.`, "Give 1 to 1,024 characters, with no control characters.");
  }
  return path.resolve(baseDir, /^~(\/|$)/.test(text) ? path.join(homeDir, text.slice(1)) : text);
}

function fileUriPath(text: string): string {
  try {
    if (/^file:\/\/(localhost)?\/[^?#]*$/i.test(text)) return fileURLToPath(text);
  } catch {
    // A bad percent-escape gets the same advice as any other malformed URI.
  }
  throw badValue(`${quote(text)} is not a file URI.`, 'Write it like "file:///data/events", or as a plain path.');
}

/** An S3 URI with no slash at its end, or a folder as an absolute `file://` URI. */
export function normalizeTargetUri(text: string, context: Folders): string {
  if (isS3Uri(text)) return formatS3Uri(parseS3Uri(text));
  if (/^file:/i.test(text)) return pathToFileURL(absolutePath(fileUriPath(text), context)).href;
  if (/^(\/|(\.\.?|~)(\/|$))/.test(text)) return pathToFileURL(absolutePath(text, context)).href;
  throw badValue(
    `${quote(text)} is neither an S3 URI nor a folder.`,
    'Write it like "s3://acme-lake/events", or on a local cluster like "./data" or "file:///data".',
  );
}

/** A parser for the address of a service. The text stays out of its messages, since a URL may hold a password. */
export function webUrl({ credentials }: { credentials: boolean }): (text: string) => string {
  return (text) => {
    const url = /[\s\p{Cc}]/u.test(text) ? null : URL.parse(text);
    if (!url || !["http:", "https:"].includes(url.protocol)) {
      throw badValue("This is not an http or https URL.", 'Write it like "https://example.com/path".');
    }
    if (!credentials && (url.username || url.password)) {
      throw badValue("The URL holds credentials, which would be stored in plain text.", "Remove them from the URL.");
    }
    return text;
  };
}
