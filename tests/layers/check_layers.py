#!/usr/bin/env python3
"""Checks that includes run one way between folders. Usage: check_layers.py [CHECKOUT]"""

import graphlib
import posixpath
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

# From the bottom up. A folder may include those in the rows above its own, and those in its own row as long as that
# closes no cycle. Its subfolders count as part of it, unless it ends in "/.". "/*" stands for each subfolder.
LAYERS = [
    ["core/base"],
    ["core/tensor"],
    ["core/comm"],
    ["core/backend", "core/config", "core/text", "core/data", "core/metrics", "core/formats", "core/hub"],
    ["core/models"],
    ["core/store"],
    ["core/tasks"],
    ["core/curves"],
    ["core/train"],
    ["core/predict"],
    ["core/cluster", "core/federation", "core/curation", "core/compare", "core/serve"],
    ["core/session"],
    ["core/sweep", "core/erniekit"],
    ["ui/common"],
    ["ui/services", "ui/plots", "ui/config"],
    ["ui/tasks", "ui/help"],
    ["ui/pages/shared"],
    ["ui/pages/*"],
    ["ui/."],
    ["app", "examples"],
    ["tests"],
]

# It may include anything, and nothing else may include it.
COMPAT = "core/compat/"
# The one exception: members of a released struct cannot be added from outside it.
COMPAT_BASE = ("core/train/plan.h", "core/compat/released_plan.h")

# Besides a task's own folder, only these may include its files. All other code goes through a registry.
TASK_USERS = {
    "core/tasks/": ("core/tasks/registry.cpp", "ui/tasks/", "tests/"),
    "ui/tasks/": ("ui/tasks/registry.cpp", "tests/"),
}
# A task that is built on another may include that one's files too.
TASKS_BUILT_ON = {
    "core/tasks/chat/": ("core/tasks/preference/",),
    "ui/tasks/chat/": ("ui/tasks/preference/",),
}

# A library's name, its headers, and the only places besides the tests that may include them.
LIBRARIES = [
    ("LibTorch", r"(ATen|c10|caffe2|torch)/", ("core/backend/",)),
    ("Qt", r"Q[A-Za-z0-9]+(/|$)|q[a-z0-9]+\.h$", ("ui/",)),
    ("gRPC", r"(grpc|grpcpp|grpc\+\+|absl|google/protobuf)/|.*\.pb\.h$", ("core/federation/",)),
    ("cpp-httplib", r"httplib\.h$", ("core/serve/http_server.cpp",)),
    ("MPI", r"mpi\.h$", ("core/cluster/",)),
    ("the window", r"ui/", ("ui/", "app/window.cpp")),
]

ROOTS = ("app", "core", "examples", "tests", "ui")
SUFFIXES = {".h", ".cpp", ".cu", ".cuh", ".inc"}
INCLUDE = re.compile(r'\s*#\s*include\s*([<"])([^>"]+)')


@dataclass(frozen=True)
class Include:
    file: str
    line: int
    target: str  # from the checkout's root, if it is one of our files

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: includes {self.target}"

    @property
    def is_ours(self) -> bool:
        return self.target.split("/")[0] in ROOTS


def source_files(root: Path) -> list[str]:
    paths = (path for top in ROOTS for path in (root / top).rglob("*") if path.suffix in SUFFIXES)
    return sorted(path.relative_to(root).as_posix() for path in paths)


def includes_of(root: Path, file: str) -> Iterator[Include]:
    for number, line in enumerate((root / file).read_text(encoding="utf-8").splitlines(), start=1):
        if match := INCLUDE.match(line):
            beside = posixpath.normpath(posixpath.join(posixpath.dirname(file), match[2]))
            is_relative = match[1] == '"' and (root / beside).is_file()
            yield Include(file, number, beside if is_relative else posixpath.normpath(match[2]))


def is_within(file: str, entry: str) -> bool:
    folder = posixpath.dirname(file)
    if entry.endswith("/."):
        return folder == entry[:-2]
    if entry.endswith("/*"):
        return folder.startswith(entry[:-1])
    return file.startswith(entry + "/")


def layer_of(file: str) -> int | None:
    return next((number for number, row in enumerate(LAYERS) if any(is_within(file, entry) for entry in row)), None)


def faults_of(include: Include) -> Iterator[str]:
    file, target = include.file, include.target
    for name, headers, users in LIBRARIES:
        if re.match(headers, target) and not file.startswith((*users, "tests/")):
            yield f"but {name} may be used only in {', '.join(users)}"
    if not include.is_ours:
        return
    if target.startswith(COMPAT) and (file, target) != COMPAT_BASE:
        yield f"but {COMPAT} is only for other projects"
    own, theirs = layer_of(file), layer_of(target)
    if own is not None and theirs is not None and theirs > own:
        yield "which is in a higher layer"
    for parent, users in TASK_USERS.items():
        task = re.match(f"{parent}[^/]+/", target)
        if task and not file.startswith((task[0], *TASKS_BUILT_ON.get(task[0], ()), *users)):
            yield f"but only {', '.join((task[0], *users))} may name that task"


def sibling_folders(include: Include) -> tuple[str, str] | None:
    """The two folders at which the paths part. None if one of the files is in a parent of the other's folder."""
    ours, theirs = PurePosixPath(include.file).parent.parts, PurePosixPath(include.target).parent.parts
    for depth, (left, right) in enumerate(zip(ours, theirs, strict=False), start=1):
        if left != right:
            return "/".join(ours[:depth]), "/".join(theirs[:depth])
    return None


def cycles(includes: list[Include]) -> Iterator[str]:
    edges: dict[str, dict[str, Include]] = {}
    for include in includes:
        if include.is_ours and (folders := sibling_folders(include)):
            edges.setdefault(folders[0], {}).setdefault(folders[1], include)
    while True:
        try:
            graphlib.TopologicalSorter(edges).prepare()
            return
        except graphlib.CycleError as error:
            folders_in_cycle = error.args[1][::-1]
        steps = zip(folders_in_cycle, folders_in_cycle[1:], strict=False)
        evidence = "".join(f"\n    {edges[source].pop(target)}" for source, target in steps)
        yield f"These folders form a cycle: {' -> '.join(folders_in_cycle)}{evidence}"


def violations(root: Path) -> list[str]:
    files = [file for file in source_files(root) if not file.startswith(COMPAT)]
    if not files:
        return [f"{root} has no source files"]
    unlisted = sorted({posixpath.dirname(file) for file in files if layer_of(file) is None})
    includes = [include for file in files for include in includes_of(root, file)]
    return [
        *(f"{folder} is not in the table of layers" for folder in unlisted),
        *(f"{include}, {fault}" for include in includes for fault in faults_of(include)),
        *cycles(includes),
    ]


def main() -> int:
    found = violations(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parents[2])
    for violation in found:
        print(violation, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
