name: platform
description: A team's Sail compute, changed by pull request.
runtime: nodejs
main: index.ts
