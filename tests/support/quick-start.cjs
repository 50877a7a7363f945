// Loaded ahead of a test project's program and its dynamic provider.
const { flushCompileCache, Module } = require("node:module");

if (/[\\/]@pulumi[\\/]pulumi[\\/]cmd[\\/]/.test(process.argv[1] ?? "")) {
  // Pulumi loads the whole TypeScript compiler in case it has a function to serialize. This puts that off until it has.
  const shim = require.resolve("@pulumi/pulumi/typescript-shim");
  const exports = new Proxy({}, { get: (_, name) => require("typescript")[name] });
  require.cache[shim] = Object.assign(new Module(shim), { filename: shim, loaded: true, exports });

  // Node saves its compile cache on exit, but a provider is ended by a signal.
  setInterval(flushCompileCache, 500).unref();
}
