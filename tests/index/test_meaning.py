"""With the real model, which is downloaded once into the virtual environment."""

import importlib.util
import json
import shutil

import pytest

from memdesk import Library, MemdeskError
from memdesk.index.embedding import _UNRELATED, Embedder
from tests.support.frameworks import agents_session
from tests.support.helpers import one

NOTES = [
    "The Cas9 mechanism: a guide RNA leads the nuclease to cut DNA",
    "The tube furnace is limited to 1100 °C",
    "Our oven cannot be heated above 1100 degrees",
    "Coral bleaching follows warm water",
    "Ask about the editing of the gene annotation table",
]


@pytest.fixture
def notes(library, home, model_folder):
    (home / "n.md").write_text("".join(f"- {note}\n" for note in NOTES), encoding="utf-8")
    agents_session(home / "s.db", "s", [{"role": "user", "content": "Knock out that locus with a guide RNA and Cas9"}])
    library.add(home)
    library.add(home / "n.md")
    library.enable_meaning(model_folder)
    return home / "n.md"


def found(library, query):
    return [record.text for record in library.search(query, meaning=True)]


def test_other_words_find_it(library, notes):
    assert library.search("CRISPR gene editing") == []
    assert (NOTES[0] in found(library, "CRISPR gene editing"), NOTES[3] in found(library, "CRISPR gene editing")) == (
        True,
        False,
    )


def test_a_hit_by_both_comes_first_and_filters_hold(library, notes):
    assert found(library, "furnace 1100")[:2] == NOTES[1:3]
    assert found(library, "furnace 1100 -oven") == NOTES[1:2]
    assert found(library, "furnace kind:fact") == []


def test_messages_are_embedded_only_on_request(library, notes):
    assert found(library, "CRISPR kind:message") == []
    library.enable_meaning(messages=True)
    assert len(found(library, "CRISPR kind:message")) == 1


def test_similar_records(library, notes):
    assert [record.text for record in library.similar(one(library, "furnace"))] == [NOTES[2]]


def test_only_new_text_is_embedded_even_after_the_index_is_rebuilt(library, notes, tmp_path, monkeypatch):
    library.edit(one(library, "Coral"), text="Glaciers are retreating")
    (tmp_path / "memdesk/index.db").unlink()
    embedded, embed = [], Embedder.embed
    monkeypatch.setattr(Embedder, "embed", lambda self, text, **how: embedded.append(text) or embed(self, text, **how))
    assert found(library, "melting ice sheets")[0] == "Glaciers are retreating"
    assert [text for text in embedded if text not in _UNRELATED] == ["Glaciers are retreating", "melting ice sheets"]
    assert NOTES[3] not in found(library, "coral reef")


def test_many_records_and_damaged_vectors(library, notes, tmp_path):
    notes.write_text(
        notes.read_text(encoding="utf-8") + "".join(f"- invoice {number}\n" for number in range(70)), encoding="utf-8"
    )
    assert NOTES[0] in found(library, "CRISPR")
    library.close()
    for path in (tmp_path / "memdesk").glob("vectors-*"):
        path.write_bytes(b"damaged" * 1000)
    with Library() as again:
        assert (NOTES[0] in found(again, "CRISPR"), len(found(again, "bill to pay")), again.problems()) == (
            True,
            50,
            [],
        )


def test_nothing_is_downloaded_unasked_and_a_wrong_folder_is_named(library, home, tmp_path):
    if not importlib.util.find_spec("onnxruntime"):
        pytest.skip("needs the extra [meaning]")
    with pytest.raises(MemdeskError, match="meaning --download"):
        library.search("x", meaning=True)
    with pytest.raises(MemdeskError, match="allow the download"):
        library.enable_meaning()
    with pytest.raises(MemdeskError, match="holds no model"):
        library.enable_meaning(home)
    for name in ("tokenizer.json", "model.onnx"):
        (home / name).write_text("{}", encoding="utf-8")
    with pytest.raises(MemdeskError, match="cannot be used"):
        library.enable_meaning(home)
    assert not (tmp_path / "memdesk/model").exists()


def test_a_value_is_never_found_by_meaning(library, notes):
    library.new(notes, "The energy is +2.45 eV")
    assert (found(library, "energy -2.45"), len(found(library, "energy +2.45"))) == ([], 1)


def with_settings(model_folder, folder, files):
    shutil.copytree(model_folder, folder)
    for name, settings in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(json.dumps(settings), encoding="utf-8")
    return folder


def test_a_model_folders_own_pooling_is_used(model_folder, home):
    pooling = {"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}
    plain, own = (
        Embedder(model_folder),
        Embedder(with_settings(model_folder, home / "m", {"1_Pooling/config.json": pooling})),
    )
    assert (own.embed("a kiln") @ plain.embed("a kiln") < 0.9, own.name == plain.name) == (True, False)


def test_a_model_folders_own_prefixes_are_used(model_folder, home):
    prompts = {"config_sentence_transformers.json": {"prompts": {"query": "query: ", "passage": "passage: "}}}
    plain, own = Embedder(model_folder), Embedder(with_settings(model_folder, home / "m", prompts))
    assert (own.embed("kiln", is_query=True) == plain.embed("query: kiln")).all()
    assert (own.embed("kiln") == plain.embed("passage: kiln")).all()


def test_a_model_that_needs_a_further_layer_is_refused(library, model_folder, home):
    modules = {"modules.json": [{"type": "sentence_transformers.models.Dense", "path": "2_Dense"}]}
    with pytest.raises(MemdeskError, match="the module Dense"):
        library.enable_meaning(with_settings(model_folder, home / "m", modules))


def test_a_question_is_answered_by_words_and_meaning_together(library, notes):
    assert found(library, "How hot can the furnace get?")[:2] == NOTES[1:3]


def test_a_value_may_end_a_question(library, notes):
    library.new(notes, "The score is 0.7")
    assert found(library, "Is the score 0.7?") == ["The score is 0.7"]
