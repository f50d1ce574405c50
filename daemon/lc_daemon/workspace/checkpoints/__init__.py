"""What each run changed, kept so that it can be shown and taken back.

A `Tracker` for each workspace keeps a `Snapshot` of it current, with the files' contents in a private git
`Store`, and books each change to the record of the run that made it. A session's `Checkpoints` tell the
tracker what the session is doing. Its `History` shows those records, or reverses them through `restore`.

The `Scanner` does the keeping current: a `Walk` finds the folders that differ, and a `Saver` stores their
files, apart from those that `adoption` finds in the user's repository.
"""

from lc_daemon.workspace.checkpoints.recorder import Checkpoints

__all__ = ["Checkpoints"]
