"""The rules. Facts and the time come in, a verdict goes out; nothing here does I/O."""
