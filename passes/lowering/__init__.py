"""Decomposition, and lowering to StableHLO."""

PASSES: dict[str, str] = {
    "tf-decompose-ops": "decompose",
    "test-tf-lower-tf": "decompose",
    "tf-lower-quantized": "decompose",
    "tf-to-stablehlo": "to_stablehlo",
}
