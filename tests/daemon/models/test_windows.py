import pytest

from lc_daemon.errors import ModelError
from lc_daemon.messages import Picture, UserMessage
from lc_daemon.models.discovery import Discovery
from lc_daemon.models.windows import DEFAULT_WINDOW
from lc_daemon.settings.schema import Profile
from tests.support.model_server import Fail

UNSIZED = {"/v1/models": {"data": [{"id": "m"}, {"id": "other", "context_length": 1}]}}


@pytest.mark.parametrize(
    ("pages", "tokens"),
    [
        ({"/v1/models": {"data": [{"id": "other"}, {"id": "m", "max_input_tokens": 7}]}}, 7),
        ({"/v1/models": [{"id": "m", "context_length": 7}, "junk"]}, 7),
        ({"/v1/models": {"data": [{"id": "file.gguf", "meta": {"n_ctx": 7, "n_ctx_train": 9}}]}}, 7),
        (UNSIZED | {"/props": {"default_generation_settings": {"n_ctx": 7}}}, 7),
        (UNSIZED | {"/api/v0/models": {"data": [{"id": "m", "loaded_context_length": 7}]}}, 7),
        (UNSIZED, DEFAULT_WINDOW),
        ({"/v1/models": None}, DEFAULT_WINDOW),
        ({"/v1/models": {"data": [{"id": "m", "context_length": "big"}]}}, DEFAULT_WINDOW),
    ],
)
async def test_the_server_is_asked_once(asker, model, pages, tokens):
    model.pages = pages
    assert await asker.window(asker.model("work/m")) == tokens
    model.visited.clear()
    assert (await asker.window(asker.model("work/m")), model.visited) == (tokens, [])


async def test_a_list_in_pages_is_read_to_its_end_even_if_it_claims_to_have_none(asker, model):
    def page(id):
        return {"data": [{"id": id, "max_input_tokens": len(id)}], "has_more": True, "last_id": id}

    model.pages = {
        "/v1/models?v=1": page("a"),
        "/v1/models?v=1&after_id=a&limit=1000": page("b&c"),
        "/v1/models?v=1&after_id=b%26c&limit=1000": page("b&c"),
    }
    chosen = asker.model(type="anthropic", url=f"{model.url}?v=1")
    assert await Discovery(asker.models.connections, chosen).models() == {"a": 1, "b&c": 3}
    assert len(model.visited) == 3


async def test_the_profile_comes_first_and_the_catalogue_last(asker, model):
    model.window = 5000
    profiles = {"work/m": Profile(context_window=9000)}
    assert await asker.window(asker.model("work/m", models=profiles)) == 9000
    assert await asker.window(asker.model("anthropic/claude-opus-4-1")) == 5000
    model.window = None
    assert await asker.window(asker.model("anthropic/claude-haiku-4-5")) == 200_000
    assert await asker.window(asker.model("gemini/models/gemini-3.8-flash")) == 1_000_000


async def test_an_overflow_teaches_the_size(asker, model):
    assert await asker.window(asker.model()) == model.window
    model.script(Fail(400, "This model's maximum context length is 8192 tokens."))
    with pytest.raises(ModelError):
        await asker.ask()
    assert await asker.window(asker.model()) == 8192


async def test_ollamas_real_window_is_learnt_and_kept_to(asker, model):
    loaded = []
    model.pages = UNSIZED | {
        "/api/ps": lambda: {"models": loaded},
        "/api/generate": lambda: loaded.append({"name": "m:latest", "context_length": 4096}) or {},
    }
    chosen = asker.model("ollama/m", models={"ollama/m": Profile(context_window=128_000)})
    assert await asker.window(chosen) == 4096
    assert "4,096 tokens" in asker.notices[0] and "OLLAMA_CONTEXT_LENGTH" in asker.notices[0]

    await asker.ask([UserMessage("See.", (Picture("image/png", b"x" * 100_000),))], chosen)
    with pytest.raises(ModelError, match="OLLAMA_CONTEXT_LENGTH") as caught:
        await asker.ask([UserMessage("word " * 5000)], chosen)
    assert (caught.value.kind, len(model.requests)) == ("context_overflow", 1)

    loaded[0]["context_length"] = 65536
    assert (await asker.window(chosen), len(asker.notices)) == (65536, 1)
