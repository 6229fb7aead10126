"""Freezing, and the forms that a variable can take."""

PASSES: dict[str, str] = {
    "tf-freeze-variables": "freeze",
}
