"""A simulated agent. Like Crystalyse, it reads its cache once, and writes that copy back at every save."""

from __future__ import annotations

import json
import threading
import uuid
from datetime import datetime
from itertools import product
from pathlib import Path

from memdesk.demo import crystalyse
from memdesk.demo.stores import CRYSTALYSE
from memdesk.demo.story import Turn, read_story

# Longer than Memdesk ever waits before it applies an overwritten edit again.
_PAUSE = 9.0
_DOPANTS = ("", ":Mg", ":Al", ":Zn", ":Cu", ":Zr", ":Nb", ":Ca")


def screen_until(demo_folder: Path, stop: threading.Event) -> None:
    """Save a new discovery to the demo every few seconds, until `stop` is set."""
    folder = demo_folder / CRYSTALYSE
    cache = json.loads((folder / "discoveries.json").read_text(encoding="utf-8"))
    for dopant, (host, energy, gap) in product(_DOPANTS, read_story()["to_come"]):
        if (formula := host + dopant) in cache:
            continue
        now, call = datetime.now().astimezone(), f"call_{uuid.uuid4().hex[:8]}"
        cache[formula] = crystalyse.discovery(
            formula, now, formation_energy=energy, band_gap=gap, application="Sodium-ion cathode"
        )
        crystalyse.save_discoveries(folder, cache)
        turns = [
            Turn(now, "user", f"Screen {formula} as a cathode."),
            Turn(now, "call", json.dumps({"formula": formula}), "relax_structure", call),
            Turn(now, "result", f"{formula} relaxed: {energy} eV/atom", "relax_structure", call),
            Turn(now, "assistant", f"I have saved {formula}. Its band gap is {gap} eV."),
        ]
        crystalyse.add_turns(folder, "live_screening_adaptive", turns)
        if stop.wait(_PAUSE):
            return
