"""Runs a suite's rows in a process of their own, so that a crash, a hang or a broken CUDA context costs one row."""

import multiprocessing
import os
import signal
from concurrent.futures import ProcessPoolExecutor, wait
from functools import cache

from harness import WrongResult


def new_process():
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


@cache
def _open(suite_class, built):
    return suite_class(built)


def _describe(*key):
    suite = _open(*key)
    return suite.title, list(suite.rows())


def _measure(*key, name):
    return _open(*key).rows()[name]()


class Worker:
    def __init__(self, suite_class, built, seconds):
        self.key, self.seconds, self.process = (suite_class, built), seconds, None

    def describe(self):
        """The suite's title, and the names of its rows."""
        return self._call(_describe)

    def measure(self, name):
        return self._call(_measure, name=name)

    def close(self):
        if self.process:
            self.process.shutdown()
        self.process = None

    def _call(self, function, **keywords):
        if not self.process:
            self.process = new_process()
            self.pid = self.process.submit(os.getpid).result()
        job = self.process.submit(function, *self.key, **keywords)
        if wait([job], self.seconds).not_done:
            os.kill(self.pid, signal.SIGKILL)
            self.close()
            raise TimeoutError(f"it took more than {self.seconds:g} s")
        if job.exception() and not isinstance(job.exception(), WrongResult):
            self.close()
        return job.result()
