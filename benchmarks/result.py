"""One measured figure, beside its target."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Result:
    """`at_most` or `at_least` is the target. A figure with neither is there for context."""

    what: str
    value: float
    unit: str  # "x" for a ratio to the baseline
    at_most: float | None = None
    at_least: float | None = None
    detail: str = ""  # what the value was worked out from

    @property
    def missed(self) -> bool:
        above = self.at_most is not None and self.value > self.at_most
        return above or (self.at_least is not None and self.value < self.at_least)

    def __str__(self) -> str:
        bounds = {"at most": self.at_most, "at least": self.at_least}
        target = " and ".join(f"{k} {self._shown(v)}" for k, v in bounds.items() if v is not None)
        mark = "MISSED" if self.missed else "met" if target else ""
        line = f"{mark:>8}  {self.what}: {self._shown(self.value)}"
        line += f" (target: {target})" if target else ""
        return f"{line}\n{'':10}{self.detail}" if self.detail else line

    def _shown(self, number: float) -> str:
        digits = f"{number:,.0f}" if abs(number) >= 100 else f"{number:.3g}"
        return f"{digits}x" if self.unit == "x" else f"{digits} {self.unit}".rstrip()
