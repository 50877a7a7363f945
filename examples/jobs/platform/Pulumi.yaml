name: sail-platform
description: A platform stack that hands out one profile.
runtime: nodejs
main: index.ts
