"""Asking the user whether a repository's own settings, skills, commands and agents may be used."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lc_client.client import Client
    from lc_shared.methods.library import TrustStatus

MAX_DESCRIPTION = 160


def ask_trust(client: Client, cwd: str = ".") -> None:
    """Ask on the controlling terminal, if anything is undecided. Otherwise it costs one round trip."""
    status: TrustStatus = client.call("trust.status", cwd=cwd, if_undecided=True)
    if status["offers"]:
        put_question(client, status, cwd)


def put_question(client: Client, status: TrustStatus, cwd: str = ".") -> bool | None:
    """Whether the user approved; None if there is no terminal, or no answer."""
    import termios

    from lc_client.terminal.tty import keyboard_and_screen

    try:
        with keyboard_and_screen() as (keyboard, screen):
            termios.tcflush(keyboard, termios.TCIFLUSH)  # What was typed before it appeared is no answer.
            question = "They can steer the model and run code as you. Use them? [y/N] "
            print(described(status, approved=False), question, sep="\n", end="", file=screen, flush=True)
            line = keyboard.readline()
            print(file=screen)
    except (OSError, termios.error):
        return None
    if not line:
        return None
    yes = line.strip().lower() in ("y", "yes")
    client.call(
        "trust.set", cwd=cwd, decision="approve" if yes else "decline", fingerprint=status["fingerprint"]
    )
    return yes


def described(status: TrustStatus, *, approved: bool = True) -> str:
    from lc_client.terminal.phrases import visible

    lines = [f"{status['root']} brings:"]
    # Settings can do the most, so they stand last, where no number of skills scrolls them out of sight.
    for offer in sorted(status["offers"], key=lambda offer: offer["kind"] == "settings"):
        if approved or offer["state"] != "approved":
            state = ": ".join(filter(None, [offer["state"], ", ".join(offer["changes"])]))
            place = "" if offer["kind"] == "settings" else f", in {offer['path']}"
            lines.append(f"  {offer['kind']} {offer['name']}{place} ({state})")
            # A setting may be a command to run, so it is shown whole.
            cut = None if offer["kind"] == "settings" else MAX_DESCRIPTION
            lines += [f"      {detail[:cut]}" for detail in offer["details"] if detail]
    return "\n".join(visible(line.replace("\n", " ")) for line in lines)
