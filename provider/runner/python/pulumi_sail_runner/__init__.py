"""The Python that runs beside users' code, on a laptop and in a pod. It needs only the standard library to start.

The `__init__.py` files import nothing, so that each command loads only what it uses.
"""
