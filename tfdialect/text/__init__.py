"""MLIR text, read and written exactly as upstream does."""
