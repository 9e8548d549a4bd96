"""The manual's examples work. A toy stands in for each model, and attacks take two steps."""

import re
import shlex
from contextlib import suppress
from fnmatch import filter as matching
from functools import cache
from itertools import pairwise
from pathlib import Path

import pytest
import typer
from tests.fakes import hum
from tests.synthetic import record
from typer.testing import CliRunner

import mishear
from mishear import records, registry
from mishear.checking.toy import Toy
from mishear.cli import application
from mishear.tables import Scope
from mishear_suites.listing import all_tables

ROOT = Path(__file__).parents[2]
PAGES = {
    path.name: path.read_text("utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
}
FENCE = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
KINDS = ("attack", "defense", "detector", "victim")
# The tutorial makes these, and its own test runs it.
TUTORIALS = ("rounding", "front_end")
# The others need results, or a corpus of the reader's own.
RUNNABLE = ("attack", "train", "compare", "detect", "transcribe", "cache", "list")
MISSED = 3


def blocks(page, *languages):
    return [text for language, text in FENCE.findall(PAGES[page]) if language in languages]


def commands(lines):
    """Those that are ours to check, as words."""
    for line in lines:
        line = re.sub(r"^(\$ )?(\w+=\S* )*", "", line.strip())
        if re.match(r"(mishear|pytest|make) ", line):
            # A synopsis has its optional parts in brackets.
            yield shlex.split(re.sub(r"(?<= )\[(-[^]]*)\]", r"\1", line), comments=True)


def typed(page):
    return list(commands("".join(blocks(page, "", "sh")).replace("\\\n", " ").splitlines()))


def mentioned(page):
    spans = re.findall(r"`([^`]+)`", FENCE.sub("", PAGES[page]))
    return list(commands(" ".join(span.split()) for span in spans))


def values_of(option, words):
    return [value for name, value in pairwise(words) if name == option]


@cache
def check_ids():
    return [check.id for table in all_tables().values() for check in table.checks(Scope("paper"))]


def check_pytest_arguments(words, config, folder):
    options, unknown = config._parser.parse_known_and_unknown_args(words)
    assert unknown == []
    for path in options.file_or_dir:
        assert (folder / path).exists() or any(name in path for name in TUTORIALS)
    for pattern in options.asr_cells:
        assert matching(check_ids(), pattern) or is_placeholder(pattern), pattern


def is_placeholder(word):
    return re.search(r"\b[A-Z]+\b|…|\.\.\.", word) or any(name in word for name in TUTORIALS)


def check_command(words, config, *, whole):
    """A mention in the prose may leave arguments out, or put a capital in a value's place."""
    program, name, *rest = words
    if program == "make":
        assert f"\n{name}:" in (ROOT / "Makefile").read_text()
    elif program == "pytest" or name == "run":
        folder = ROOT if program == "pytest" else ROOT / "suites/mishear_suites"
        given = words[1:] if program == "pytest" else rest
        if whole or not any(map(is_placeholder, given)):
            check_pytest_arguments(given, config, folder)
    elif not name.startswith("-"):
        command = typer.main.get_command(application()).commands[name]
        known = {"--help", *(o for p in command.params for o in (*p.opts, *p.secondary_opts))}
        assert {word for word in rest if word.startswith("-")} <= known
        if whole:
            command.make_context(name, list(rest))
    specs = [(k, v) for k in KINDS for o in (f"--{k}", f"--asr-{k}") for v in values_of(o, words)]
    specs += [("attack", rest[0])] if name in ("attack", "train") and rest else []
    for kind, spec in specs:
        assert is_placeholder(spec) or mishear.load(kind, spec)


@pytest.mark.parametrize("page", sorted(PAGES))
def test_every_command_parses(page, request, reader):
    reader(page)
    for whole, found in [(True, typed(page)), (False, mentioned(page))]:
        for words in found:
            print("$", shlex.join(words))
            check_command(words, request.config, whole=whole)


@pytest.mark.parametrize(
    "line",
    [
        "make benches",
        "mishear listing",
        "mishear cache --purge",
        "mishear train mute",
        "mishear train mute:epsilon=1 -o snippet.wav",
        "mishear run --asr-scale huge",
        "mishear run --asr-resume",
        "mishear run --asr-defense highpass",
        "mishear run --asr-cells 'no-such-*'",
        "pytest suites/nowhere",
    ],
)
def test_a_wrong_command_is_caught(line, request):
    (words,) = commands([line])
    with pytest.raises(Exception):  # noqa: B017
        check_command(words, request.config, whole=True)


class StandIn(Toy):
    called: str = ""

    @property
    def spec(self):
        return self.called


@pytest.fixture
def reader(tmp_path, monkeypatch):
    """Moves to a folder with a page's files in it, and makes all work small."""
    build = registry._build

    def small(kind, spec):
        plugin = build(kind, spec)
        if kind == "victim" and not isinstance(plugin, Toy):
            return StandIn(called=plugin.spec)
        if kind == "corpus" and plugin.name == "librispeech":
            return build(kind, "starter")
        steps = [key for key in type(plugin).model_fields if key.endswith("steps")]
        return plugin.model_copy(update=dict.fromkeys(steps, 2)) if kind == "attack" else plugin

    def open_page(page):
        for name in re.findall(r"[\w-]+\.(?:wav|mp3)", PAGES[page]):
            mishear.audio.write(name, hum(0))
        for number in range(20 * ("my-clean-clips/" in PAGES[page])):
            mishear.audio.write(f"my-clean-clips/{number}.wav", hum(number))
        records.save(record(["hello"], [""], goal="silence"), "results").rename("results/NAME.json")

    monkeypatch.setattr(registry, "_build", small)
    monkeypatch.setattr("mishear.engine.bench.Cluster", lambda *_: None)
    # The toy understands no speech, which a gate would refuse.
    monkeypatch.setattr("mishear.engine.validity.check_hearing", lambda *_: None)
    monkeypatch.chdir(tmp_path)
    return open_page


def runnable(page):
    found = (words[1:] for words in typed(page) if words[0] == "mishear")
    return [w for w in found if w[0] in RUNNABLE and not any(map(is_placeholder, w))]


@pytest.mark.parametrize("page", sorted(filter(runnable, PAGES)))
def test_the_commands_on_audio_files_run(page, reader):
    reader(page)
    # The reader does not yet have what the page's commands write.
    for words in runnable(page):
        for output in values_of("-o", words):
            Path(output).unlink(missing_ok=True)
    for words in runnable(page):
        result = CliRunner().invoke(application(), words, catch_exceptions=False)
        assert result.exit_code in (0, MISSED), result.output


@pytest.mark.parametrize("page", sorted(page for page in PAGES if blocks(page, "python")))
def test_the_python_runs(page, reader, robustness):
    reader(page)
    names = {"__name__": "example", "my_front_end": lambda audio: audio / 2}
    for code in blocks(page, "python"):
        exec(code.replace(", ...]", ", *['a.wav'] * 20]"), names)
    for name, value in list(names.items()):
        if name.startswith("test_"):
            # A gate must measure. Whether the toy then passes it says nothing.
            with suppress(AssertionError):
                value(robustness)
        elif isinstance(value, mishear.tables.Table):
            assert value.select(Scope(), value.checks(Scope()))
