import re
from pathlib import Path

import pytest

PAGE = Path(__file__).parents[3] / "docs" / "debugging.md"


@pytest.fixture
def blocks():
    """The code blocks of the page, by language."""
    text = PAGE.read_text()
    return lambda language: re.findall(rf"```{language}\b[^\n]*\n(.*?)```", text, re.DOTALL)


@pytest.fixture
def scale_script(blocks, tmp_path, monkeypatch):
    """The page's wrong design, in the working folder."""
    monkeypatch.chdir(tmp_path)
    (path := Path("scale.py")).write_text(blocks("python")[0])
    return path
