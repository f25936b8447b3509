import os
from unittest import mock


def on_threads(count, load):
    """What `load` returns. A design keeps the number of threads that it was loaded with."""
    with mock.patch.dict(os.environ, IRONSAND_THREADS=str(count)):
        return load()
