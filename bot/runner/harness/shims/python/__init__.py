"""The hooks that trace entries in Python. `checks/diagnosis/tracing/entry_answer.py` has the terms.

They run in the user's CPython, 3.8 or later, as the package `flakewarden_shims.python`. So they
import each other by relative names, and nothing else of Flakewarden.
"""
