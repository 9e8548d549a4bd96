"""Turns records into ranked boards."""

from collections.abc import Iterable

from mishear.records import Record
from mishear_leaderboard.board import Board
from mishear_leaderboard.rankings.attacks import attack_boards
from mishear_leaderboard.rankings.costs import Baselines
from mishear_leaderboard.rankings.defenders import defender_boards
from mishear_leaderboard.rankings.threats import GOALS
from mishear_leaderboard.rankings.trials import Trial


def boards(records: Iterable[Record], baselines: Baselines | None = None) -> list[Board]:
    """Every board: first those that rank by breaking point, and last those on synthetic speech."""
    everything = sorted(records, key=lambda record: record.id)
    # Calibration clips set the detectors' thresholds, so they cannot also score them.
    attacked = [r for r in everything if Trial(r).n and r.setup.split != "calibration"]
    defenders = defender_boards(attacked, baselines or Baselines(everything))
    found = [*defenders, *attack_boards(attacked)]
    return sorted(found, key=_prominence)


def _prominence(board: Board) -> tuple[object, ...]:
    goal = list(GOALS.values()).index(board.facets["goal"]) if board.plotted else 0
    kind = board.synthetic, not board.plotted, not board.ranked
    return *kind, goal, -board.ranked, -len(board.rows), board.slug
