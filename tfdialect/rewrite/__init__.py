"""Editing the IR: the builder, patterns, their driver, and bulk edits."""
