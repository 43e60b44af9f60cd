"""The second reader of plain JavaScript. It knows the language up to 2017, and abstains on more."""

import warnings

import esprima

from flakewarden.checks.semantic.form import Form

MAX_BYTES = 100_000  # it is written in Python, and a dozen times slower than the first reader

# It compiles a file's regular expressions with Python's `re`, whose warnings are not ours.
warnings.filterwarnings("ignore", module=r"esprima\.")


def second_form(text: str) -> bytes | None:
    if len(text) > MAX_BYTES:
        return None
    for parse in (esprima.parseModule, esprima.parseScript):
        try:
            return _form(parse(text, jsx=True)).digest()
        except Exception:  # besides its own error, it raises whatever its port of the parser hits
            continue
    return None


def _form(value: object) -> Form:
    if isinstance(value, list):
        return Form("list", [_form(item) for item in value])
    if not hasattr(value, "__dict__"):
        return Form("value", text=repr(value))
    fields = dict(vars(value))
    fields.pop("sourceType", None)
    if fields.get("type") == "Literal":  # a template's `raw` stays, since a tag can read it
        fields.pop("value" if fields.get("regex") else "raw")
    return Form("node", [Form(name, [_form(fields[name])]) for name in sorted(fields)])
