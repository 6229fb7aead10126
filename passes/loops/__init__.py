"""Loops."""

PASSES: dict[str, str] = {
    "tf-simplify-loops": "simplify",
    "tf-unroll-loops": "unroll",
}
