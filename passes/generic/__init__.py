"""Generic clean-up."""

PASSES: dict[str, str] = {
    "canonicalize": "canonicalize",
    "cse": "cse",
    "inline": "inline",
    "sccp": "sccp",
    "strip-debuginfo": "strip",
    "symbol-dce": "symbol_dce",
    "symbol-privatize": "strip",
    "tf-guarantee-all-funcs-one-use": "one_use",
}
