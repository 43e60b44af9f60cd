"""Each module is one row of the benchmark, with a `NAME` and a `measure() -> list[Result]`."""
