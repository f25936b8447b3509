import io
import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest

import ironsand
from designs import ironsand as command

STALLED = Path(__file__).parents[3] / "examples" / "broken" / "stalled_broadcast.py"
PROMPT = "(npu) "


def answers_in(output):
    return output.replace(f"{os.getcwd()}/", "").split(PROMPT)


@pytest.fixture
def ask(scale_script, monkeypatch, capsys):
    """Gives the commands to a debugger in this process, and returns the answer to each."""

    def ask(*commands):
        monkeypatch.setattr(sys, "stdin", io.StringIO("".join(f"{line}\n" for line in commands)))
        with ironsand.debugger():
            exec(compile(scale_script.read_text(), "scale.py", "exec"), {"__name__": "page"})
        return [answer.strip() for answer in answers_in(capsys.readouterr().out)[1:-1]]

    return ask


def test_the_pages_session_through_a_pipe(blocks, scale_script):
    first, *rounds = blocks("console")[0].split(PROMPT)
    commands, answers = zip(*(text.split("\n", 1) for text in rounds), strict=True)
    # As a file from Windows would have them.
    text = "\ufeff" + "".join(f" {line}\r\n" for line in commands)
    result = command("debug", scale_script, input=text)
    assert (result.returncode, result.stderr) == (0, "")
    assert answers_in(result.stdout) == [first, *answers]


def test_a_deadlock_stops_at_the_prompt_of_a_terminal():
    ours, theirs = pty.openpty()
    words = [sys.executable, "-m", "ironsand", "shell", "--debug", "--", sys.executable, STALLED]
    with subprocess.Popen(words, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        os.close(theirs)

        def ask(line):
            os.write(ours, line.encode())
            text = ""
            while not text.endswith(PROMPT):
                text += os.read(ours, 4096).decode()
            return text

        try:
            assert "Stopped before call 0" in ask("")
            ask("break rows 0\n"), ask("continue\n")
            before = ask("where\n"), ask("print rows\n")
            assert "[deadlock]" in ask("continue\n")
            waits = ask("where\n")
            assert "'centre' on tile (0, 3) waits for 1 object of 'totals'" in waits
            assert "the drain of 'results' waits for 768 more elements" in waits
            assert "object 1 of 'rows'" in ask("print rows\n")
            ask("back\n")
            assert (ask("where\n"), ask("print rows\n")) == before
            assert "[deadlock]" in ask("continue\n")
            os.write(ours, b"quit\n")
            assert process.wait(60) == 1
        finally:
            process.kill()
            os.close(ours)


def test_lines_steps_and_back(ask):
    look = ["print done1", "print out1", "where"]
    answers = ask("b scale.py:14", "c", *look, "s", "", "", *look, "back", "", "", *look)
    assert answers[1] == "Breakpoint 1: worker 'double' on tile (0, 3) at scale.py:14"
    assert [answer.split(" at ")[1] for answer in answers[5:7]] == ["scale.py:15", "scale.py:16"]
    before, later, again = answers[2:5], answers[8:11], answers[14:17]
    assert before[:2] == ["buffer 'done1': [0]", "No object has been released into 'out1' yet"]
    assert later[0] == "buffer 'done1': [1]" and later[1].startswith("object 0 of 'out1': [64 66")
    assert again == before


@pytest.mark.parametrize(
    ("line", "answer"),
    [
        ("fly", "there is no command 'fly'"),
        ("back", "no earlier stop"),
        ("break out0 -1", "break takes FIFO N"),
        ("break out0 99999999999999999999", "break takes FIFO N"),
        ("break nothing 1", "has no such fifo (fifos: in0, in1, out0"),
        ("break scale.py:1", "nothing to stop at"),
        ("watch done0[1]", "no element [1] in int32[1]"),
        ("watch rows", "no buffer 'rows'"),
        ("print done0[]", "no element []"),
        ("print", "no fifo or buffer ''"),
        ("delete 4", "no breakpoint 4"),
        ("step 3", "takes nothing"),
    ],
)
def test_a_wrong_command_is_answered_and_the_prompt_stays(ask, line, answer):
    refusal, values = ask(line, "p done0")
    assert answer in refusal and values == "buffer 'done0': [0]"
