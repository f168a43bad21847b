"""Runs clang-tidy on a folder's files at once, since reading the headers takes most of its time.

The files are joined into one main file. Including them would silence the checks that skip headers.
A unit that has passed is not checked again until it, a header, a flag or clang-tidy changes.
Usage: tidy.py BUILD_FOLDER FILE... [-- CLANG_TIDY_ARGUMENTS]
"""

import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from bisect import bisect_right
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# An #undef makes readability-duplicate-include forget the includes before it.
SEPARATOR = "#undef TRAINYARD_NEXT_FILE\n"
ONLY_FOR_GCC = {"-Winvalid-pch", "-Wno-subobject-linkage", "-Wno-maybe-uninitialized", "-munroll-only-small-loops"}


@dataclass(frozen=True)
class Command:
    target: str
    words: tuple[str, ...]


@dataclass
class Unit:
    """What one run of clang-tidy reads."""

    main: Path
    sources: list[Path]
    command: list[str] = field(default_factory=list)  # if empty, clang-tidy borrows a neighbour's
    first_lines: list[int] = field(default_factory=list)  # of each source, in the main file

    def write(self) -> None:
        joined = ""
        for source in self.sources:
            self.first_lines.append(joined.count("\n") + 1)
            joined += source.read_text(encoding="utf-8") + "\n" + SEPARATOR
        self.main.write_text(joined, encoding="utf-8")

    def with_source_lines(self, output: str) -> str:
        def place(match: re.Match[str]) -> str:
            line = int(match[1])
            index = bisect_right(self.first_lines, line) - 1
            return f"{self.sources[index]}:{line - self.first_lines[index] + 1}"

        return re.sub(re.escape(str(self.main)) + r":(\d+)", place, output) if self.first_lines else output


def commands_in(build: Path) -> dict[Path, Command]:
    """Each source's compiler and flags, without GCC's precompiled header, which clang cannot read."""
    commands = {}
    for entry in json.loads((build / "compile_commands.json").read_text(encoding="utf-8")):
        command = re.sub(r" -include \"?[^\"]*?cmake_pch\.hxx\"?", "", entry["command"])
        words = [word for word in shlex.split(command) if word not in ONLY_FOR_GCC]
        file = Path(entry["file"])
        sources = [file]
        if file.parent.name == "Unity":
            sources = [Path(name) for name in re.findall(r'#include "(.+)"', file.read_text(encoding="utf-8"))]
        end = words.index("-o")
        for source in sources:
            commands[source.resolve()] = Command(words[end + 1].partition(".dir/")[0], tuple(words[:end]))
    return commands


def write_units(build: Path, files: list[Path]) -> list[Unit]:
    """Joins the files that share a folder, a target and flags. As in the build, tests/ counts as one folder."""
    commands = commands_in(build)
    groups = defaultdict(list)
    for file in sorted(files):
        if file in commands:
            folder = ROOT / "tests" if file.is_relative_to(ROOT / "tests") else file.parent
            groups[folder, commands[file]].append(file)

    work = build / "tidy"
    work.mkdir(exist_ok=True)
    units = []
    for number, ((folder, command), sources) in enumerate(groups.items()):
        beside = sorted({f"-iquote{source.parent}" for source in sources})
        units.append(Unit(work / f"{number}_{folder.name}.cpp", sources, [*command.words, *beside]))
        units[-1].write()

    database = {unit.main: unit.command for unit in units}
    database |= {file: list(command.words) for file, command in commands.items()}
    entries = [
        {"directory": str(build), "file": str(file), "arguments": [*words, "-c", str(file)]}
        for file, words in database.items()
    ]
    (work / "compile_commands.json").write_text(json.dumps(entries), encoding="utf-8")
    units += [Unit(file, [file]) for file in files if file not in commands]
    # The longest go first, so that no core is left waiting at the end.
    return sorted(units, key=lambda unit: -unit.main.stat().st_size)


@functools.cache
def digest_of(file: str) -> str:
    return hashlib.sha256(Path(file).read_bytes()).hexdigest()


def fingerprint(unit: Unit, settings: str) -> str | None:
    """A hash of all that decides the unit's outcome, if the compiler can list what it reads."""
    if not unit.command:
        return None
    listing = subprocess.run([*unit.command, "-M", str(unit.main)], capture_output=True, text=True, check=False)
    if listing.returncode != 0:
        return None
    _target, *files = shlex.split(listing.stdout.replace("\\\n", " "))
    return hashlib.sha256(json.dumps([settings, unit.command, *map(digest_of, files)]).encode()).hexdigest()


def passes(unit: Unit, tidy: list[str], settings: str, passed: Path) -> bool:
    key = fingerprint(unit, settings)
    if key and (passed / key).exists():
        return True
    done = subprocess.run([*tidy, str(unit.main)], capture_output=True, text=True, errors="replace", check=False)
    if done.returncode != 0:
        names = " ".join(str(source.relative_to(ROOT)) for source in unit.sources)
        print(f"clang-tidy failed on {names}\n{unit.with_source_lines(done.stdout + done.stderr)}", flush=True)
    elif key:
        (passed / key).touch()
    return done.returncode == 0


def main(arguments: list[str]) -> int:
    end = arguments.index("--") if "--" in arguments else len(arguments)
    build, *files = (Path(argument).resolve() for argument in arguments[:end])
    tidy = ["clang-tidy", "--quiet", f"--config-file={ROOT / '.clang-tidy'}", f"-p={build / 'tidy'}"]
    tidy += arguments[end + 1 :]
    version = subprocess.run(["clang-tidy", "--version"], capture_output=True, text=True, check=True).stdout
    settings = json.dumps([version, tidy, digest_of(str(ROOT / ".clang-tidy"))])
    passed = build / "tidy" / "passed"
    passed.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        outcomes = list(pool.map(lambda unit: passes(unit, tidy, settings, passed), write_units(build, files)))
    return 0 if outcomes and all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
