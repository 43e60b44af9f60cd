"""Takes secrets out of text before it leaves the machine that made it.

`variables` and `workflows` say which values are secret, `parts` and `shapes` how one may be
printed, and `masking` replaces them.
"""

from flakewarden.checks.redaction.masking import MASK, Redactor
from flakewarden.checks.redaction.parts import names_credential
from flakewarden.checks.redaction.variables import credentials_in, unexplained_in

__all__ = ["MASK", "Redactor", "credentials_in", "names_credential", "unexplained_in"]
