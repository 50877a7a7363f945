import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import http from "node:http";

const WHEEL = "tiny-1.0-py3-none-any.whl";
const MAKE_WHEEL = `
import io, sys, zipfile
data = io.BytesIO()
with zipfile.ZipFile(data, "w") as wheel:
    wheel.writestr("tiny.py", "ANSWER = 42")
    wheel.writestr("tiny-1.0.dist-info/METADATA", "Metadata-Version: 2.1\\nName: tiny\\nVersion: 1.0\\n")
    wheel.writestr("tiny-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
    wheel.writestr("tiny-1.0.dist-info/RECORD", "")
sys.stdout.buffer.write(data.getvalue())
`;

/** A package index on loopback that wants a password, and has one package, `tiny`. With `stalls`, it never answers. */
export async function startIndex() {
  const wheel = execFileSync("python", ["-c", MAKE_WHEEL]);
  const password = "index-password";
  const server = http.createServer((request, response) => {
    index.requests++;
    if (index.stalls) return;
    if (request.headers.authorization !== `Basic ${btoa(`me:${password}`)}`) response.writeHead(401).end();
    else if (request.url === `/${WHEEL}`) response.writeHead(200, { "content-length": wheel.length }).end(wheel);
    else if (request.url !== "/simple/tiny/") response.writeHead(404).end();
    else response.writeHead(200, { "content-type": "text/html" }).end(`<a href="/${WHEEL}">${WHEEL}</a>`);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const index = {
    url: `http://me:${password}@127.0.0.1:${server.address().port}/simple`,
    password,
    sha256: createHash("sha256").update(wheel).digest("hex"),
    requests: 0,
    stalls: false,
    close: () => server.close().closeAllConnections(),
  };
  return index;
}
