name: sail-report
description: A job on a profile of another stack.
runtime: nodejs
main: index.ts
