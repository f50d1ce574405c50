import zipfile

from tests.support.installation import CHECKOUT
from tests.support.model_server import Say


def test_lc_works_from_the_wheel_outside_the_checkout(lc, model, environment):
    lc.command = environment.lc
    model.script(Say(calls=[("write", {"path": "note.txt", "content": "from a wheel"})]), "Written.")
    assert lc("ask", "write a note").stdout == "Written.\n"
    assert (lc.cwd / "note.txt").read_text() == "from a wheel"

    assert "needs the extra `local`" in lc("ask", "-m", "local", "a question", code=2).stderr


def test_installing_again_replaces_the_daemon(lc, environment, wheel):
    lc.command = environment.lc
    lc("ask", "first")
    old = lc.json("daemon", "status")
    environment.pip("install", "--force-reinstall", "--no-deps", "--no-compile", wheel)
    lc("ask", "second")
    assert not old["outdated"] and lc.json("daemon", "status")["pid"] != old["pid"]


def test_the_wheel_holds_the_service_units_themselves(wheel):
    with zipfile.ZipFile(wheel) as archive:
        for unit in ("systemd/lc.socket", "systemd/lc.service", "launchd/lc.daemon.plist"):
            assert archive.read(f"lc_client/units/{unit.partition('/')[2]}") == (CHECKOUT / unit).read_bytes()
