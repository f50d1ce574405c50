"""Start-up time and idle memory are mostly a matter of what is imported."""

from tests.support.user import eventually

REPORT = {"PYTHONPROFILEIMPORTTIME": "1"}
HEAVY = {"PIL", "click", "genai_prices", "mcp", "prompt_toolkit", "pygments", "rich", "tomlkit", "yaml"}


def imported(report):
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in report.splitlines()}


def test_a_question_loads_no_heavy_library_on_either_side(lc):
    report, unmeasured = lc.home / "imports", {name: None for name in lc.env if name.startswith("COVERAGE_")}
    with report.open("w") as file:
        lc.start("daemon", "run", env=REPORT | unmeasured, stderr=file)
    eventually(lambda: "is serving" in report.read_text())
    client = imported(lc("ask", "hi", env=REPORT | unmeasured).stderr)
    assert client & (HEAVY | {"argparse", "cbor2", "json", "msgspec", "subprocess", "trio"}) == {"cbor2"}
    assert imported(report.read_text()) & (HEAVY | {"trio"}) == {"trio"}
