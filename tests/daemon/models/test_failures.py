"""Errors are sorted into kinds, tried again where that may help, and explained where it does not."""

import email.utils
import json
import socket
import threading
import time

import pytest

from lc_daemon.errors import ModelError
from lc_daemon.models import exchange, service
from lc_daemon.models.failures import Refusal
from tests.daemon.models.asker import KEY, TYPES
from tests.support.model_server import Fail, Raw, Say
from tests.support.model_streams import sse


@pytest.mark.parametrize(
    ("status", "body", "kind", "message"),
    [
        (429, {"error": {"message": "Over quota.", "type": "insufficient_quota"}}, "quota", "Over quota."),
        (429, [{"error": {"message": "Over quota."}}], "rate_limit", "Over quota."),
        (
            429,
            {"error": "Slow down, or reduce the length."},
            "rate_limit",
            "Slow down, or reduce the length.",
        ),
        (400, {"detail": "Your credit balance is empty"}, "quota", "Your credit balance is empty"),
        (400, {"error": "Incorrect API key."}, "auth", "Incorrect API key."),
        (400, {"message": "x is not a valid model ID"}, "not_found", "x is not a valid model ID"),
        (400, {"message": "The prompt is too long"}, "context_overflow", "The prompt is too long"),
        (400, {"message": "Over the context limit"}, "context_overflow", "Over the context limit"),
        (500, {"message": "This requires --jinja"}, "bad_request", "This requires --jinja"),
        (422, {"message": {"field": 1}}, "bad_request", '{"field": 1}'),
        (529, {"error": {"message": "No", "metadata": {"raw": "busy"}}}, "overloaded", "No: busy"),
        (502, "<html><title>Bad\n\x1b[2Jgateway</title></html>", "overloaded", "Bad gateway"),
        (403, "", "auth", "no reason given"),
        (None, {"error": {"type": "rate_limit_error", "message": "Wait"}}, "rate_limit", "Wait"),
        (None, {"error": {"code": "tool_use_failed", "status_code": 400, "message": "x"}}, "overloaded", "x"),
    ],
)
def test_the_wording_decides_before_the_status(status, body, kind, message):
    error = Refusal(status, (body if isinstance(body, str) else json.dumps(body)).encode())
    assert (error.kind, str(error)) == (kind, message)


def test_the_wait_is_read_from_wherever_it_is_given():
    def wait(headers, body=b""):
        return Refusal(429, body, headers).retry_after

    assert wait({"retry-after": "2", "retry-after-ms": "0"}) == 2
    assert wait({"retry-after-ms": "1500"}) == 1.5
    assert wait({}, b'{"details": [{"retryDelay": "7.5s"}]}') == 7.5
    assert 3000 < wait({"retry-after": email.utils.formatdate(time.time() + 3600, usegmt=True)}) <= 3600
    assert [wait({"retry-after": odd}) for odd in ("nan", "-1", "soon", "")] == [None] * 4


HALF_AN_ANSWER = {
    "openai-compatible": {"choices": [{"delta": {"content": "Half"}}]},
    "anthropic": {"type": "content_block_delta", "delta": {"text": "Half"}},
    "openai-responses": {"type": "response.output_text.delta", "delta": "Half"},
}


@pytest.mark.parametrize("type", TYPES)
async def test_a_reply_that_breaks_off_is_never_taken_for_an_answer(asker, model, type):
    half = sse(HALF_AN_ANSWER[type])
    overloaded = sse({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}})
    asked_wait = Fail(429, headers={"retry-after": "0.02"})
    model.script(
        Raw(half, cut=True), Raw(half), Raw(half + half[:-9]), Raw(half + overloaded), asked_wait, "Whole"
    )
    assert (await asker.ask(model=asker.model(type=type))).text == "Whole"
    assert [kind for kind, _ in asker.retries] == ["network"] * 3 + ["overloaded", "rate_limit"]
    assert asker.retries[-1][1] == 0.02
    assert len({request.raw for request in model.requests}) == 1


async def failure(asker, chosen=None, **options):
    with pytest.raises(ModelError) as caught:
        await asker.ask(model=chosen, **options)
    assert "\n" not in str(caught.value) and len(str(caught.value)) < 600
    return caught.value


async def test_retries_back_off_and_end(asker, model):
    model.respond = lambda request: Fail(503, "Busy. " * 1000)
    assert "`lc resume`" in str(await failure(asker))
    delays = [delay for _, delay in asker.retries]
    assert (
        len(delays) == service.RETRIES["overloaded"] and delays == sorted(delays) and delays[0] < delays[-1]
    )


@pytest.mark.parametrize(
    ("reply", "kind", "said"),
    [
        (Fail(401, f"{KEY} is wrong"), "auth", "answered 401: [key] is wrong. Check the key in KEY."),
        (Fail(402), "quota", "Add credit"),
        (Fail(404), "not_found", "Check the name 'scripted'"),
        (Fail(400), "bad_request", "profile"),
        (Fail(413), "context_overflow", "larger window"),
        (Fail(429, headers={"retry-after": "3600"}), "rate_limit", "a wait of 60 min"),
        (Fail(413, headers={"x-should-retry": "true"}), "context_overflow", "larger window"),
        (Fail(529, headers={"x-should-retry": "false"}), "overloaded", "`lc resume`"),
        (Fail(307, headers={"location": "/v1/chat/completions"}), "bad_request", "no redirect"),
        (Raw(b"<html>Welcome</html>"), "not_found", "not a model's reply"),
        (Raw(b'{"error": "Invalid API key"}'), "auth", "Invalid API key"),
    ],
)
async def test_what_will_not_pass_fails_at_once_with_its_cure(asker, model, reply, kind, said):
    model.script(reply)
    error = await failure(asker)
    assert (error.kind, len(model.requests)) == (kind, 1) and said in str(error)


async def test_a_server_that_asks_for_a_retry_gets_it_whatever_the_status(asker, model):
    model.script(Fail(400, headers={"x-should-retry": "true"}), "Whole")
    assert (await asker.ask()).text == "Whole"


async def test_a_wrong_address_fails_at_once(asker):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        error = await failure(asker, asker.model(url=f"http://me:password@{address}/v1?key=secret"))
    assert str(error).startswith(f"http://{address}: Cannot connect (Connection refused). Check the base URL")
    assert asker.retries == []


async def test_a_server_that_was_there_is_waited_for(asker, model):
    await asker.ask()
    model.shutdown()
    model.server_close()
    model.hang_up()
    assert (await failure(asker)).kind == "network"
    assert len(asker.retries) == service.RETRIES["network"]


async def test_a_silent_model_is_asked_once_more(asker, model):
    model.respond = lambda request: Say("Well", hold=threading.Event())
    assert "silent for 0.05 s. Raise --timeout" in str(await failure(asker, timeout=0.05))
    assert len(asker.retries) == 1


async def test_an_endless_reply_is_ended(asker, model, monkeypatch):
    monkeypatch.setattr(exchange, "MAX_REPLY", 10_000)
    model.script("word " * 1000)
    assert "The reply passed" in str(await failure(asker))
