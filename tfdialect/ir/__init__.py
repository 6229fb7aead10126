"""Attributes, types, constants, symbols, traversal, diagnostics and the verifier."""
