"""Sleeps in two threads, below a generator, a method and a call from C. It needs no MPI."""

import threading
import time


def größe(_):
    while True:
        time.sleep(1000)  # @sleep


def produce():
    yield sorted([0], key=größe)  # @sorted


class Solver:
    def step(self):
        for _ in produce():  # @loop
            pass


def worker():
    Solver().step()  # @worker


threading.Thread(target=worker, daemon=True).start()
print("stuck", flush=True)
Solver().step()  # @start
