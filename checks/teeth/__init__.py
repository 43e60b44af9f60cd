"""Whether a test still has its teeth on the fix, told from runs of an instrumented copy."""
