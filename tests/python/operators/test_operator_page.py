import re
from pathlib import Path

from iron.operators import CATALOG

PAGE = (Path(__file__).parents[3] / "docs" / "operators.md").read_text()


def test_its_example_runs():
    (example,) = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
    exec(example, {})


def test_it_lists_every_operator():
    assert [name for name in CATALOG if f"`{name}`" not in PAGE] == []
