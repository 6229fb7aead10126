"""Shapes."""

PASSES: dict[str, str] = {
    "tf-shape-inference": "inference",
    "tf-drop-while-shape-invariant": "drop_invariant",
    "tf-drop-while-shape-invariant-in-device-cluster": "drop_invariant",
}
