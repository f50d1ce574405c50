"""Unlike the emulator of the other tests, tmux wraps what is on the screen anew when it is narrowed."""

import subprocess

from tests.support import needs
from tests.support.user import eventually


def test_narrowing_leaves_one_copy_of_the_draft_and_all_that_came_before(lc, tmp_path_factory):
    needs.program("tmux")
    socket = tmp_path_factory.mktemp("tmux") / "s"

    def tmux(*args):
        return subprocess.check_output(["tmux", "-uS", socket, *args], env=lc.env, cwd=lc.cwd, text=True)

    def screen():
        return tmux("capture-pane", "-pJS-")

    tmux("new", "-d", "-x120", "-y40", f"seq 40; exec {lc.command}")
    try:
        for words in (20, 100):  # One row, and five.
            tmux("resize-window", "-x120")
            eventually(lambda: "/help" in screen())
            tmux("send-keys", "C-u", f"START {'word ' * words}END")
            eventually(lambda: "END" in screen())
            tmux("resize-window", "-x30")
            eventually(lambda: "/help" not in screen() and "scripted" in screen())
            tmux("send-keys", "C-u")
            eventually(lambda: "Ask anything" in screen())
            assert ("word" in screen(), "\n40\nlc " in screen()) == (False, True), screen()
    finally:
        tmux("kill-server")
