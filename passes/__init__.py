"""The passes: one folder for each family, on top of `analysis` and `rewrite`. See docs/writing-a-pass.md."""
