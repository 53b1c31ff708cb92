"""The pages under docs/, whose examples the tests run."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"


def page(name, section=None):
    """The text of a page such as `guide/tutorial`, or of one of its top-level sections."""
    text = (DOCS / f"{name}.md").read_text(encoding="utf-8")
    return text.split(f"\n## {section}\n")[1].split("\n## ")[0] if section else text


def examples(language, name, section=None):
    found = re.findall(rf"```{language}\n(.*?)```", page(name, section), re.DOTALL)
    assert found, f"{name} has no example in {language}"
    return found
