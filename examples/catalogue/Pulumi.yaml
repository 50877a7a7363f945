name: sail-catalogue
description: Targets, profiles and jobs on this machine, declared in YAML.
runtime: nodejs
main: index.ts
