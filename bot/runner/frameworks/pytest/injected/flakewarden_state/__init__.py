"""Loaded into the user's pytest on request: lists what tests leave behind, and undoes a part of it.

It runs in the user's interpreter, which may be old, and imports nothing else of Flakewarden.
checks/diagnosis/tracing/state_answer.py describes its orders and its answer.
"""

from .plugin import attach

__all__ = ["attach"]
