import subprocess
import sys
import time
from pathlib import Path


def megabytes(field):
    """`VmRSS` or `VmHWM` of this process."""
    return int(Path("/proc/self/status").read_text().split(f"{field}:")[1].split()[0]) * 1024 / 1e6


def in_new_process(program, **values):
    """Its seconds, and its peak resident megabytes. It can import the suites."""
    lines = [f"{name} = {value!r}" for name, value in values.items()]
    lines += [program, "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"]
    command, folder = [sys.executable, "-c", "\n".join(lines)], Path(__file__).parents[1]
    start = time.perf_counter()
    output = subprocess.check_output(command, cwd=folder)
    return time.perf_counter() - start, int(output) * 1024 / 1e6
