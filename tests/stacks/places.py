"""Spends known times at known lines, for the tests of stacks. Runs on Python 3.9 and later.

places.py PLACE...    goes to each place in turn; a comment names each line that is looked for
"""

import _thread
import json
import multiprocessing
import os
import socket
import subprocess
import sys
import threading
import time

STAY = float(os.environ.get("STAY_SECONDS", "0.6"))


def spin(seconds=STAY):
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        sum(range(2000))  # at: spin


def nap():
    time.sleep(STAY)  # at: nap


def pipe():
    with subprocess.Popen(["sleep", str(STAY)], stdout=subprocess.PIPE) as child:
        child.stdout.read()  # at: pipe


def lock():
    threading.Event().wait(STAY)  # at: lock


def network():
    ours, theirs = socket.socketpair()
    threading.Timer(STAY, theirs.close).start()
    ours.recv(1)  # at: network


def child():
    os.waitpid(os.spawnlp(os.P_NOWAIT, "sleep", "sleep", str(STAY)), 0)  # at: child


def library():
    document = [{"a": list(range(50))}] * 200
    end = time.monotonic() + STAY
    while time.monotonic() < end:
        json.dumps(document, indent=1)  # at: library


class Größe:
    def __init__(self):
        list(self.数える())

    def 数える(self):
        yield time.sleep(STAY)  # at: unusual


def unusual():
    Größe()


def in_thread():
    spin(2 * STAY)


def thread():
    other = threading.Thread(target=in_thread)
    other.start()
    other.join()


def in_worker():
    nap()
    spin()


def work_in(method):
    worker = multiprocessing.get_context(method).Process(target=in_worker)
    worker.start()
    worker.join()


def forked():
    work_in("fork")


def spawned():
    work_in("spawn")


def descend(depth):
    return descend(depth - 1) if depth else nap()


def deep():
    descend(600)


def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + sum(halves(n))


def halves(n):
    yield fibonacci(n - 2)


def churn():
    end = time.monotonic() + 3 * STAY
    while time.monotonic() < end:
        fibonacci(12)


def relay(depth):
    for number in relay(depth - 1) if depth else range(1000):
        yield number + 1


def relayed():
    end = time.monotonic() + 3 * STAY
    while time.monotonic() < end:
        sum(relay(10))


def driven(done):
    time.sleep(STAY)
    yield done.set()


def driven_from_c():
    done = threading.Event()
    _thread.start_new_thread(next, (driven(done),))
    done.wait()


def hang():
    print("hanging", flush=True)
    time.sleep(3600)  # at: hang


if __name__ == "__main__":
    secret = "".join(["value", "-in-", "memory"])
    for place in sys.argv[1:]:
        globals()[place]()  # at: main
