"""A real LangGraph application, with a node in place of the model."""

import sqlite3
from contextlib import closing, contextmanager
from typing import Annotated, TypedDict

from tests.support.frameworks import load


@contextmanager
def checkpointer(place, serde=None):
    if "://" in str(place):
        with load("langgraph.checkpoint.postgres").PostgresSaver.from_conn_string(place) as saver:
            saver.serde = serde or saver.serde
            saver.setup()
            yield saver
        return
    with closing(sqlite3.connect(place, check_same_thread=False)) as opened:
        yield load("langgraph.checkpoint.sqlite").SqliteSaver(opened, serde=serde)


class Graph:
    """It answers each message, and looks something up for one that starts with "Look up"."""

    def __init__(self, place, *, reducer=None, serde=None, meanwhile=lambda: None):
        """`meanwhile` is called in the middle of a run."""
        self.place, self._reducer, self._serde, self._meanwhile = place, reducer, serde, meanwhile
        self.given = []

    def _answer(self, state):
        kinds = load("langchain_core.messages")
        self.given = list(state["messages"])
        self._meanwhile()
        if not getattr(self.given[-1], "content", "").startswith("Look up"):
            return {"messages": [kinds.AIMessage("Noted.")]}
        call = {"name": "lookup", "args": {"formula": "LiCoO2"}, "id": "c1"}
        result = kinds.ToolMessage("-2.45", tool_call_id="c1")
        return {"messages": [kinds.AIMessage("", tool_calls=[call]), result, kinds.AIMessage("It is stable")]}

    @contextmanager
    def compiled(self):
        graphs = load("langgraph.graph")

        class State(TypedDict):
            messages: Annotated[list, self._reducer or graphs.add_messages]
            plan: str
            sample: object

        builder = graphs.StateGraph(State).add_node("agent", self._answer).add_edge(graphs.START, "agent")
        with checkpointer(self.place, self._serde) as saver:
            yield builder.compile(checkpointer=saver)

    def send(self, thread, *messages, **state):
        with self.compiled() as graph:
            graph.invoke({"messages": list(messages), **state}, _config(thread))

    def say(self, thread, text, **state):
        """Returns the texts that the node was given."""
        self.send(thread, load("langchain_core.messages").HumanMessage(text), **state)
        return [message.content for message in self.given]

    def state(self, thread):
        with self.compiled() as graph:
            return graph.get_state(_config(thread)).values

    def history(self, thread):
        with self.compiled() as graph:
            return [each.values for each in graph.get_state_history(_config(thread))]


def _config(thread):
    return {"configurable": {"thread_id": thread}}


def fill_threads(place):
    graph = Graph(place)
    graph.say("one", "Look up LiCoO2", plan="Screen the cathodes")
    graph.say("one", "The kiln drifts by 12 °C")
    graph.say("two", "The glovebox is serviced on Mondays")
