"""How soon an outside write shows in the window, and what the window costs while nothing happens. Linux only."""

import random
import statistics
import time

import psutil

from benchmarks.sandbox import sandbox
from memdesk import Library
from memdesk.demo.stores import write_demo
from tests.support.frameworks import agents_session, crystalyse_memory, deepcrew_file, run
from tests.support.helpers import wait_until

WRITES = 30
IDLE_SECONDS = 30


def cpu_seconds(pids):
    return sum(sum(psutil.Process(pid).cpu_times()[:2]) for pid in pids)


def main():
    with sandbox() as box:
        write_demo(box.stores)
        crystalyse = box.stores / ".crystalyse"
        writers = {
            "JSON rewritten in place": (
                "discovery",
                lambda word: crystalyse_memory(crystalyse).save_discovery(word, {}),
            ),
            "JSON replaced by rename": (
                "entry",
                lambda w: run(deepcrew_file(box.stores / ".deepcrew/memory.json").store(w, w)),
            ),
            "Markdown": ("note", lambda word: crystalyse_memory(crystalyse).save_to_memory(word)),
            "SQLite": (
                "message",
                lambda w: agents_session(crystalyse / "sessions/b.db", "b", [{"role": "user", "content": w}]),
            ),
        }
        with Library() as library:
            print(f"{len(library.add(box.stores))} stores, {WRITES} writes each")
        window = box.start("benchmarks.window_process", "sample OR kind:none").started()
        pauses = random.Random(0)
        for name, (kind, write) in writers.items():
            write(f"sample-{kind}-warm")
            delays = []
            for number in range(WRITES):
                time.sleep(pauses.uniform(0.2, 0.4))
                word = f"sample-{kind}-{number}x"
                window.ask(f"await {word}")
                count = len(window.said)
                write(word)
                written = time.time()
                delays.append(1000 * (wait_until(lambda count=count: window.said[count:])[0] - written))
            print(f"{name:<26} median {statistics.median(delays):4.0f} ms, slowest {max(delays):4.0f} ms")
        pids = window.ask("pids")
        time.sleep(5)
        before = cpu_seconds(pids)
        time.sleep(IDLE_SECONDS)
        print(f"Idle, all three processes: {100 * (cpu_seconds(pids) - before) / IDLE_SECONDS:.2f}% of one core")
        window.finish()
