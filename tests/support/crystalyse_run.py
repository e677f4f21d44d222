"""A run that Crystalyse's own provenance handler records, given the events of the Agents SDK."""

import json
from types import SimpleNamespace

from tests.support.frameworks import load

ENERGY = {"formation_energy": -2.137, "energy_per_atom": -5.71, "total_energy": -22.84, "composition": "LiCoO2"}
GAP = {"band_gap_ev": 2.71, "band_gap_estimate": "semiconductor", "confidence": 0.6, "composition": "LiCoO2"}


class Run:
    def __init__(self, folder, name="crystalyse_creative_20261104_140000"):
        handler = load("crystalyse.provenance.handlers.enhanced_trace").ProvenanceTraceHandler
        self.handler = handler(output_dir=folder / "provenance_output", session_id=name, enable_visual=False)
        self.events = self.handler.output_dir / "events.jsonl"

    def _item(self, item):
        self.handler.on_event(SimpleNamespace(type="run_item_stream_event", item=item))

    def call(self, call, output):
        self._item(SimpleNamespace(type="tool_call_item", raw_item=SimpleNamespace(id=call)))
        block = json.dumps({"type": "text", "text": json.dumps(output, indent=2)})
        self._item(SimpleNamespace(type="tool_call_output_item", raw_item={}, output=block))

    def answer(self, text):
        part = load("openai.types.responses").ResponseOutputText(text=text, type="output_text", annotations=[])
        self._item(SimpleNamespace(type="message_output_item", raw_item=SimpleNamespace(content=[part])))
        self.handler.finalize()
