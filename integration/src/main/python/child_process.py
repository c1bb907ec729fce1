"""Runs TensorFlow code that may abort its process."""

import multiprocessing
from collections.abc import Callable
from typing import TypeVar

Result = TypeVar("Result")


def in_child(action: Callable[[], Result]) -> Result | None:
    """None if the action raises or crashes."""
    answers, sender = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(target=lambda: sender.send(action()))
    child.start()
    sender.close()
    try:
        result: Result = answers.recv()
        return result
    except EOFError:
        return None
    finally:
        child.join()
