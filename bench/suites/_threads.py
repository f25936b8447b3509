import os
from contextlib import contextmanager
from unittest import mock


def on_threads(count, load):
    """What `load` returns. A design keeps the number of threads that it was loaded with."""
    with mock.patch.dict(os.environ, IRONSAND_THREADS=str(count)):
        return load()


@contextmanager
def on_one_core():
    """For this thread and the processes that it starts. Virtual cores can differ in speed."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)
