name: sail-workloads
description: A secret, two jobs and a notebook on this machine.
runtime: nodejs
main: index.ts
