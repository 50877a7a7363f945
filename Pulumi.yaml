name: sail-quickstart
description: Sail on this machine. `npm run quickstart` brings it up and runs a job on it.
runtime: nodejs
main: examples/quickstart/index.ts
