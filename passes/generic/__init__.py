"""Generic clean-up."""

PASSES: dict[str, str] = {
    "canonicalize": "canonicalize",
    "cse": "cse",
    "inline": "inline",
    "symbol-dce": "symbol_dce",
    "tf-guarantee-all-funcs-one-use": "one_use",
}
