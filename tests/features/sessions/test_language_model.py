"""Where a request to a model may go, and how long and large its reply may be."""

import pytest

from memdesk import MemdeskError
from memdesk.features.sessions import language_model
from memdesk.features.sessions.language_model import KEY_VARIABLE, ask
from memdesk.model.summaries import Endpoint
from tests.support.model_server import ModelServer, completion


def ask_at(server, timeout=30):
    return ask(Endpoint(url=server.url, model="tiny", timeout=timeout), "task", "text")


def test_a_redirect_is_not_followed(model_server):
    model_server.replies += [(307, ""), completion("followed")]
    with pytest.raises(MemdeskError, match="answered 307"):
        ask_at(model_server)
    assert len(model_server.requests) == 1


def test_a_local_model_is_not_asked_through_a_proxy(model_server, monkeypatch):
    proxy = ModelServer()
    monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    model_server.replies.append(completion("direct"))
    proxy.replies.append(completion("through the proxy"))
    try:
        assert ask_at(model_server) == "direct"
    finally:
        proxy.stop()


def test_a_reply_without_an_end_meets_the_time_out(model_server, monkeypatch):
    monkeypatch.setattr(language_model, "_LONGEST_REPLY", 1 << 40)
    model_server.replies.append(ModelServer.ENDLESS)
    with pytest.raises(MemdeskError, match=r"did not answer within 0\.2 seconds"):
        ask_at(model_server, timeout=0.2)


def test_a_reply_is_read_only_up_to_the_size_limit(model_server, monkeypatch):
    monkeypatch.setattr(language_model, "_LONGEST_REPLY", 100)
    model_server.replies.append(ModelServer.ENDLESS)
    with pytest.raises(MemdeskError, match="no chat completion"):
        ask_at(model_server)


def test_a_key_with_a_line_break_is_refused_and_not_shown(model_server, monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, "hidden\nwords")
    with pytest.raises(MemdeskError, match="holds a line break") as failure:
        ask_at(model_server)
    assert "hidden" not in str(failure.value)
