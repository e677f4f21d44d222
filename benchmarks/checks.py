"""How long the checks take on 100,000 facts, and how often they are right on the model-labelled set."""

import json
import random
import time
from collections import Counter
from pathlib import Path

from benchmarks.sandbox import sandbox
from memdesk import Library

FACTS = 100_000
# It stands inside each fake secret, so that no scanner takes the file for a leak.
MARKER = "‹›"


def findings(notes):
    with sandbox() as box, Library() as library:
        for name, lines in notes.items():
            (box.root / name).write_text("".join(f"- {line}\n" for line in lines), encoding="utf-8")
            library.add(box.root / name)
        started = time.perf_counter()
        return library.check(), time.perf_counter() - started


def speed():
    pick = random.Random(7)
    forms = (
        "The band gap of Li{a}Co{b}O2 is {x:.1f} eV",
        "The user prefers {a} k-points for run {n}",
        "Sample {n} was annealed at {a}00 K under argon",
        "user prefers SI units in report {a}",
    )
    facts = [
        pick.choice(forms).format(a=pick.randint(2, 99), b=pick.randint(2, 99), x=pick.random() * 5, n=n)
        for n in range(FACTS)
    ]
    found, took = findings({"facts.md": facts})
    print(f"{FACTS:,} facts checked in {took:.1f} s: {dict(Counter(str(each.check) for each in found))}")


def accuracy():
    tally = Counter()
    for line in (Path(__file__).parent / "data/labelled.jsonl").read_text(encoding="utf-8").splitlines():
        case = json.loads(line.replace(MARKER, ""))
        texts = [case[side].replace("\n", "\n  ") for side in "ab" if side in case]
        said = any(each.check == case["check"] for each in findings({"facts.md": texts})[0])
        tally[case["check"], case["label"], said] += 1
    for check in dict.fromkeys(key[0] for key in tally):
        right, wrong, missed = tally[check, True, True], tally[check, False, True], tally[check, True, False]
        print(f"{check}: precision {right} of {right + wrong}, recall {right} of {right + missed}")


def main():
    accuracy()
    speed()
