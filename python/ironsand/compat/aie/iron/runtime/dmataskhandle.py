"""A queued transfer."""

from ironsand._core import Task as Task
