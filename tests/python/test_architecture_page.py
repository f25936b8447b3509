import re
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "architecture.md"


def test_the_design_that_the_page_follows_gives_its_result():
    (program,) = re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL)
    names = {"__name__": "page"}
    exec(compile(program, "architecture", "exec"), names)
    assert names["y"].numpy().tolist() == list(range(1, 129))
