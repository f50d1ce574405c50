"""With no model set: what would work, and the user's choice of it. lc never chooses where code is sent."""

import shlex
from typing import TextIO

from lc_client.client import Client
from lc_client.errors import RemoteError, UsageError
from lc_client.terminal.tty import keyboard_and_screen
from lc_shared.methods.readiness import Choice
from lc_shared.text import plain

OTHERS = "For others, export a key such as ANTHROPIC_API_KEY or OPENAI_API_KEY, or give --base-url."
TRIES = 3


def choose_model(
    client: Client, *, interactive: bool, base_url: str | None = None, api_key: str | None = None
) -> str:
    """Ask at the terminal, and save the answer. If nobody can be asked, raise the flags that would work."""
    choices = find_choices(client, base_url, api_key)
    if interactive:
        with keyboard_and_screen() as (keyboard, screen):
            if model := _pick(choices, keyboard, screen):
                # Without the flag, the same name would mean another server or none.
                print(_save(client, model) if not base_url else "", file=screen)
                return model
    raise no_model(choices)


def find_choices(client: Client, base_url: str | None, api_key: str | None) -> list[Choice]:
    flags = {name: value for name, value in {"base_url": base_url, "api_key": api_key}.items() if value}
    return list(client.call("models.choices", **flags))


def no_model(choices: list[Choice]) -> UsageError:
    listing = _columns([f"-m {shlex.quote(choice['model'])}" for choice in choices], choices)
    keep = "Keep one with: lc config set model NAME"
    return UsageError(f"No model is set. Add one of these flags:\n{listing}\n{OTHERS}\n{keep}")


def _pick(choices: list[Choice], keyboard: TextIO, screen: TextIO) -> str | None:
    numbered = {str(number): choice["model"] for number, choice in enumerate(choices, 1)}
    listing = _columns([f"{number:>2}  {model}" for number, model in numbered.items()], choices)
    print(f"No model is set. These would work:\n\n{listing}\n\n{OTHERS}\n", file=screen)
    for _ in range(TRIES):
        print("Which one? Give its number, or any PROVIDER/ID: ", end="", file=screen, flush=True)
        if not (line := keyboard.readline()):
            print(file=screen)
            break
        answer = numbered.get(line.strip(), line.strip())
        if answer in numbered.values() or ("/" in answer and " " not in answer):
            return answer
    return None


def _save(client: Client, model: str) -> str:
    try:
        path = client.call("config.set", key="model", value=model)["path"]
    except RemoteError as error:  # Settings that cannot be written are no reason not to answer.
        return plain(f"Using it for this session only. {error}\n")
    return plain(f"Saved in {path}. Change it with: lc config set model NAME\n")


def _columns(labels: list[str], choices: list[Choice]) -> str:
    width = max(map(len, labels))
    rows = (f"  {label:<{width}}  {choice['reason']}" for label, choice in zip(labels, choices, strict=True))
    return plain("\n".join(rows))
