import { execFileSync } from "node:child_process";
import { generateKeyPairSync } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

export interface Certificates {
  ca: string;
  cert: string;
  key: string;
}

const CONFIG = `
[req]
distinguished_name = name
[name]
[authority]
basicConstraints = critical, CA:true
keyUsage = critical, keyCertSign
subjectKeyIdentifier = hash
[server]
subjectAltName = IP:127.0.0.1, DNS:localhost
extendedKeyUsage = serverAuth
authorityKeyIdentifier = keyid
`;

/** Writes ca.crt, server.crt and server.key. A self-signed one would not do: rustls refuses a CA as a server. */
export function makeCertificates(dir: string): Certificates {
  const openssl = (args: string) => execFileSync("openssl", args.split(" "), { cwd: dir, stdio: "pipe" });
  const read = (name: string) => readFileSync(join(dir, name), "utf8");
  writeFileSync(join(dir, "openssl.cnf"), CONFIG);
  for (const name of ["ca.key", "server.key"]) writeKey(join(dir, name));
  openssl("req -config openssl.cnf -x509 -extensions authority -key ca.key -subj /CN=rig-ca -days 30 -out ca.crt");
  openssl("req -config openssl.cnf -new -key server.key -subj /CN=rig -out server.csr");
  openssl(
    "x509 -req -in server.csr -CA ca.crt -CAkey ca.key -set_serial 1 -sha256 -days 30 " +
      "-extfile openssl.cnf -extensions server -out server.crt",
  );
  return { ca: read("ca.crt"), cert: read("server.crt"), key: read("server.key") };
}

export function writeKey(path: string): void {
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  writeFileSync(path, privateKey.export({ type: "sec1", format: "pem" }), { mode: 0o600 });
}
