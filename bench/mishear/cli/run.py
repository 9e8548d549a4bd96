"""`mishear run`: the installed suites, from any folder."""

from argparse import ArgumentParser
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path

from mishear.errors import MishearError
from mishear.files import cache_dir


def run(args: list[str]) -> int:
    """Run the suites with these pytest arguments, and return pytest's exit status."""
    if {"-h", "--help"} & set(args):
        print(_help(), end="")
        return 0
    import pytest

    suites = find_spec("mishear_suites")
    if suites is None or suites.origin is None:
        raise MishearError("the suites are missing from this install; reinstall mishear")
    settings = [
        f"--config-file={files('mishear') / 'pytest_plugin' / 'packaged.ini'}",
        f"--rootdir={Path(suites.origin).parent}",
        "--noconftest",
        "-pno:cacheprovider",
        f"--benchmark-storage={cache_dir() / 'benchmarks'}",
        "-pmishear.pytest_plugin.packaged",
    ]
    return int(pytest.main([*settings, *args]))


def _help() -> str:
    """pytest's own has hundreds of lines, with ours near the end."""
    from mishear.pytest_plugin.options import add_options

    parser = ArgumentParser(
        usage="mishear run [SUITE ...] [OPTION ...]",
        description="Run the papers' suites. A SUITE is whisper_smarter, waveguard, beyond, speed "
        "or a file in one of them.",
        epilog="Any other option goes to pytest, such as -k, -n and -x. See `pytest --help`.",
        add_help=False,
    )
    add_options(parser.add_argument)
    return parser.format_help()
