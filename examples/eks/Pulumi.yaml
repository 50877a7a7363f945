name: sail-on-eks
description: A cluster-mode profile on an EKS cluster that runs Karpenter.
runtime: nodejs
main: index.ts
