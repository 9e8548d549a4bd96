"""Renders every file of the site in memory."""

import json
from functools import cache
from importlib.resources import files
from typing import Any, get_args

from jinja2 import Environment, PackageLoader, StrictUndefined

from mishear import records
from mishear.metrics import METRICS, SYMPTOMS
from mishear.tables import Verdict
from mishear_leaderboard import rankings, recordings
from mishear_leaderboard.board import Board, amplitude
from mishear_leaderboard.exports import FORMATS
from mishear_leaderboard.rankings.breaking import strongest
from mishear_leaderboard.rankings.costs import Baselines
from mishear_leaderboard.rankings.threats import Arena, corpus_label, grouped
from mishear_leaderboard.rankings.trials import Trial
from mishear_leaderboard.results import Results
from mishear_leaderboard.site import curves, entries, media, papers
from mishear_leaderboard.site.charts import Chart, Ruler

EXAMPLES_SHOWN = 4
RANKINGS = {
    "index.html": ("Defenses", ["filters", "detectors"]),
    "attacks.html": ("Attacks", ["attacks"]),
    "victims.html": ("Victims", ["victims"]),
}


class Site:
    def __init__(self, results: Results, *, publish_speech: bool = False) -> None:
        self.files: dict[str, bytes] = {}
        self.withheld = {
            id for id in results.records if not (publish_speech or results.is_public(id))
        }
        self._results = results
        self._baselines = Baselines(results.records.values())
        self._papers = papers.papers(results.reports)
        self._examples: list[tuple[records.Record, entries.Comparison, str]] = []
        self._recordings = cache(recordings.Recordings)
        self._templates = Environment(
            loader=PackageLoader(__package__, "templates"),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        self._templates.globals.update(
            rankings=RANKINGS,
            papers=self._papers,
            records=results.records,
            formats=FORMATS,
            verdicts=get_args(Verdict),
            corpus_label=corpus_label,
            ours=papers.ours,
            ruler=Ruler,
            amplitude=amplitude,
            symptoms=SYMPTOMS,
            examples=self._examples,
        )
        self._add_entries()
        self._add_rankings()
        self._add_papers()
        self._add_fixed_files()

    def _add_rankings(self) -> None:
        boards = rankings.boards(self._results.records.values(), self._baselines)
        for page, (title, kinds) in RANKINGS.items():
            shown = [board for board in boards if board.kind in kinds]
            self._render(page, "rankings.html", title=title, boards=shown)
        listing = entries.listing(self._results.records)
        everything = [listing] if listing.rows else []
        self._render("results.html", "rankings.html", title="Results", boards=everything)
        for board in [*boards, *everything]:
            self._export(board)

    def _add_papers(self) -> None:
        for runs in self._papers.values():
            for paper in runs:
                self._render(paper.page, "paper.html", title=paper.name, paper=paper, runs=runs)
                for table in paper.tables:
                    self._export(table.board)

    def _add_entries(self) -> None:
        trials = [self._baselines.trial(record) for record in self._results.records.values()]
        telling = [trial for trial in trials if trial.n]
        sweeps = grouped(telling, curves.sweep_key)
        bare = [t for t in telling if not (t.record.setup.defense or t.record.setup.detector)]
        undefended = grouped((t for t in bare if t.record.searched), lambda t: Arena.of(t.record))
        for trial in trials:
            record, setup, charts = trial.record, trial.record.setup, []
            if trial.n and record.searched:
                yardsticks = undefended.get(Arena.of(record))
                guarded = setup.defense or setup.detector
                yardstick = strongest(yardsticks) if guarded and yardsticks else None
                charts.append(curves.search_chart(trial, yardstick))
            elif trial.n:
                charts.append(curves.sweep_chart(trial, sweeps[curves.sweep_key(trial)]))
            if setup.attack and setup.detector:
                charts.append(curves.roc_chart(record))
            self._add_entry(trial, charts)

    def _add_entry(self, trial: Trial, charts: list[Chart]) -> None:
        record, id = trial.record, trial.record.id
        public, stem = id not in self.withheld, records.file_stem(record)
        download, badge = f"records/{stem}.json", entries.badge_text(trial)
        if public:
            self.files[download] = self._results.paths[id].read_bytes()
        players = self._players(id) if public else []
        attacked = [(row, names["attacked"]) for row, names in players if "attacked" in names]
        if attacked and len(self._examples) < EXAMPLES_SHOWN:
            row, name = attacked[0]
            self._examples.append((record, entries.compare(trial, row), name))
        self._render(f"badges/{id}.svg", "badge.svg", text=badge)
        self._render(
            f"entries/{id}.html",
            "entry.html",
            title=str(record.setup),
            id=id,
            stem=stem,
            record=record,
            trial=trial,
            lead=entries.lead(trial) | self._baselines.costs(record).cells,
            methods=entries.methods(record),
            figures=list(entries.figures(record)),
            charts=charts,
            download=public and download,
            rows=[entries.compare(trial, row) for row in record.worst(entries.ROWS_SHOWN * public)],
            players=players,
            badge=badge,
        )

    def _players(self, id: str) -> list[tuple[records.Row, dict[str, str]]]:
        """The rows that have more than their clean audio, and the site's name for each version."""
        kept = self._recordings(self._results.paths[id].parent / recordings.FOLDER)
        players = []
        for row in self._results.records[id].rows:
            versions = kept.of(id, row)
            if versions.keys() - {"clean"}:
                digests = {"clean": row.sha256, "attacked": row.attacked_sha256}
                for version, path in versions.items():
                    if f"audio/{path.name}" not in self.files:
                        self.files |= media.player_files(path, digests.get(version))
                players.append(
                    (row, {name: f"audio/{path.stem}" for name, path in versions.items()})
                )
            if len(players) == entries.PLAYERS_SHOWN:
                break
        return players

    def _add_fixed_files(self) -> None:
        self._render("about.html", "about.html", title="About", metrics=METRICS.values())
        self.files["record.schema.json"] = json.dumps(records.json_schema(), indent=1).encode()
        for asset in files(__package__).joinpath("static").iterdir():
            self.files[f"static/{asset.name}"] = asset.read_bytes()

    def _export(self, board: Board) -> None:
        for suffix, (_, write) in FORMATS.items():
            self.files[f"exports/{board.slug}.{suffix}"] = write(board).encode()

    def _render(self, page: str, template: str, **context: Any) -> None:
        root = "../" * page.count("/")
        text = self._templates.get_template(template).render(page=page, root=root, **context)
        self.files[page] = text.encode()
