"""Stored velocity snapshots: `_velocity.json`, and one copy per day in `_velocity/`."""

from pathlib import Path
from typing import NamedTuple

from kg.utils.files import create_corrupt_file_error, read_versioned_json

FORMAT_VERSION = 1
LATEST_SNAPSHOT_FILE = "_velocity.json"
SNAPSHOT_DIRECTORY = "_velocity"


class IdeaState(NamedTuple):
    """The state of an idea in a snapshot. The field names are stored JSON keys."""

    id: str
    digest: str
    last_touched: str
    blocked: bool


class VelocitySnapshot(NamedTuple):
    day: str
    ideas: dict[str, IdeaState]  # By path.
    insight_keys: set[str]  # Of the insights that have been reported.

    def match_states(self, ids_by_path: dict[str, str]) -> dict[str, IdeaState]:
        """Return the stored states by the paths of `ids_by_path`. A moved idea matches by id."""
        states_by_id = {state.id: state for state in self.ideas.values()}
        return {
            path: state
            for path, idea_id in ids_by_path.items()
            if (state := self.ideas.get(path) or states_by_id.get(idea_id))
        }


def load_velocity_snapshots(root: Path, first_day: str, last_day: str) -> list[VelocitySnapshot]:
    """Return the snapshots from `first_day` to `last_day` and the preceding one, oldest first."""
    files = sorted(
        (root / SNAPSHOT_DIRECTORY).glob("[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9].json")
    )
    earlier = [file for file in files if file.stem < first_day]
    return [
        _read_velocity_snapshot(file)
        for file in [*earlier[-1:], *(file for file in files if first_day <= file.stem <= last_day)]
    ]


def _read_velocity_snapshot(file: Path) -> VelocitySnapshot:
    content = read_versioned_json(file, FORMAT_VERSION)
    try:
        ideas = {
            row["path"]: IdeaState(*(row[key] for key in IdeaState._fields))
            for row in content["ideas"]
        }
        return VelocitySnapshot(file.stem, ideas, set(content["insights"]))
    except (KeyError, TypeError) as error:
        raise create_corrupt_file_error(file) from error
