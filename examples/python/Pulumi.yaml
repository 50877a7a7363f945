name: sail-python
description: A local cluster, a profile and a job, from Python.
runtime: python
