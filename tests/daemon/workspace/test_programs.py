from dataclasses import replace
from pathlib import Path

import pytest

from lc_daemon.settings.schema import Sandbox, Settings
from lc_daemon.workspace.programs import editable_folders, find_program
from tests.support.desk import Desk


@pytest.mark.parametrize(
    "folder", ["project/bin", "project/link-out", "link-in", "file-link-in", "home/opened/bin", "checkout"]
)
async def test_no_program_is_taken_from_where_a_model_can_write(tmp_path, nursery, folder):
    desk = Desk(tmp_path, nursery)
    for place in ("project/bin", "home/opened/bin", "checkout", "outside", "project-tools"):
        desk.put(f"../{place}/tool").chmod(0o755)
    (tmp_path / "project/link-out").symlink_to(tmp_path / "outside")
    (tmp_path / "link-in").symlink_to(tmp_path / "project/bin")
    (tmp_path / "file-link-in").mkdir()
    (tmp_path / "file-link-in/tool").symlink_to(tmp_path / "project/bin/tool")
    desk.use(env={"HOME": str(desk.home), "LCAGENT_CHECKOUT": f"{tmp_path}/checkout"})
    settings = Settings(sandbox=Sandbox(writable=["~/opened"]))
    desk.scope.project = replace(desk.scope.project, settings=settings)

    env = {"PATH": f":bin:{tmp_path / folder}:{tmp_path}/project-tools"}
    assert find_program("tool", env, *editable_folders(desk.scope)) == f"{tmp_path}/project-tools/tool"
    assert find_program("tool", env, Path("/")) == f"{tmp_path / folder}/tool"
