"""Data layout."""

PASSES: dict[str, str] = {
    "tf-layout-assignment": "assignment",
    "tf-move-transposes": "transposes",
    "tf-layout-optimization": "optimization",
}
