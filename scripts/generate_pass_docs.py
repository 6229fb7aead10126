"""Regenerate docs/passes.md from the passes' docstrings."""

from pathlib import Path

from tfdialect.tools.pass_help import markdown

(Path(__file__).parent.parent / "docs/passes.md").write_text(markdown())
