import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).with_name("check_layers.py")

# Has an include of each kind that is allowed.
GOOD_TREE = {
    "core/base/error.h": ["<string>", "<queue>"],
    "core/backend/nn/block.cpp": ["<ATen/core/Tensor.h>", '"core/base/error.h"'],
    "core/data/table.h": ['"core/config/config.h"'],
    "core/tasks/registry.cpp": ['"core/tasks/one/definition.h"'],
    "core/tasks/one/definition.cpp": ['"core/tasks/one/definition.h"', '"core/tasks/registry.h"'],
    "core/train/trainer.h": ['"core/tasks/registry.h"'],
    "core/cluster/mpi_group.cpp": ["<mpi.h>"],
    "core/federation/wire.h": ["<grpcpp/server.h>", '"federation.grpc.pb.h"', '"core/train/trainer.h"'],
    "core/compat/old.cpp": ['"core/session/session.h"', '"core/tasks/one/definition.h"', '"core/compat/deprecated.h"'],
    "ui/tasks/registry.cpp": ['"ui/tasks/one/view.h"'],
    "ui/tasks/one/view.h": ["<QWidget>", '"core/tasks/one/definition.h"'],
    "ui/pages/run/page.h": ['"ui/pages/shared/table.h"', '"ui/tasks/registry.h"'],
    "ui/main_window.h": ['"ui/pages/run/page.h"'],
    "app/window.cpp": ['"ui/main_window.h"'],
    "tests/one_test.cpp": ["<QTest>", "<torch/torch.h>", '"core/tasks/one/definition.h"', '"ui/tasks/one/view.h"'],
}


def check(*arguments):
    return subprocess.run([sys.executable, SCRIPT, *arguments], capture_output=True, text=True)


def write(root, tree):
    for file, includes in tree.items():
        (root / file).parent.mkdir(parents=True, exist_ok=True)
        (root / file).write_text("".join(f"#include {each}\n" for each in includes))


def test_this_checkout_keeps_to_its_layers():
    outcome = check()
    assert outcome.returncode == 0, outcome.stderr


def test_good_tree_passes_and_an_empty_one_does_not(tmp_path):
    assert check(tmp_path).returncode == 1
    write(tmp_path, GOOD_TREE)
    outcome = check(tmp_path)
    assert (outcome.returncode, outcome.stderr) == (0, "")


@pytest.mark.parametrize(
    ("file", "include", "message"),
    [
        (
            "core/train/x.cpp",
            '"core/session/session.h"',
            "x.cpp:1: includes core/session/session.h, which is in a higher",
        ),
        ("core/train/x.cpp", "<core/cluster/launcher.h>", "higher layer"),
        ("core/base/x.cpp", '"../train/trainer.h"', "includes core/train/trainer.h, which is in a higher layer"),
        ("ui/common/x.cpp", '"ui/main_window.h"', "higher layer"),
        ("ui/pages/shared/x.cpp", '"ui/pages/run/page.h"', "higher layer"),
        ("core/config/x.cpp", '"core/data/table.h"', "cycle"),
        ("core/novel/x.cpp", "<string>", "core/novel is not in the table"),
        ("ui/novel/x.cpp", "<string>", "ui/novel is not in the table"),
        ("core/session/x.cpp", '"core/compat/deprecated.h"', "only for other projects"),
        ("core/models/x.cpp", "<torch/torch.h>", "LibTorch may be used only"),
        ("core/store/x.cpp", "<QString>", "Qt may be used only"),
        ("core/store/x.cpp", "<QtCore/qstring.h>", "Qt may be used only"),
        ("app/x.cpp", '"ui/main_window.h"', "the window may be used only"),
        ("core/session/x.cpp", "<grpcpp/server.h>", "gRPC may be used only"),
        ("core/session/x.cpp", '"federation.pb.h"', "gRPC may be used only"),
        ("core/train/x.cpp", "<mpi.h>", "MPI may be used only"),
        ("core/train/x.cpp", '"core/tasks/one/definition.h"', "may name that task"),
        ("core/tasks/x.cpp", '"core/tasks/one/definition.h"', "may name that task"),
        ("core/tasks/two/x.cpp", '"core/tasks/one/definition.h"', "may name that task"),
        ("ui/pages/run/x.cpp", '"core/tasks/one/definition.h"', "may name that task"),
        ("ui/pages/run/x.cpp", '"ui/tasks/one/view.h"', "may name that task"),
        ("ui/tasks/two/x.cpp", '"ui/tasks/one/view.h"', "may name that task"),
    ],
)
def test_bad_include_fails(tmp_path, file, include, message):
    write(tmp_path, GOOD_TREE | {file: [include]})
    outcome = check(tmp_path)
    assert outcome.returncode == 1
    assert message in outcome.stderr


def test_cycle_of_three_names_each_include(tmp_path):
    write(tmp_path, {f"ui/pages/{a}/x.h": [f'"ui/pages/{b}/x.h"'] for a, b in ["ab", "bc", "ca"]})
    outcome = check(tmp_path)
    assert outcome.returncode == 1
    for a, b in ["ab", "bc", "ca"]:
        assert f"ui/pages/{a}/x.h:1: includes ui/pages/{b}/x.h" in outcome.stderr
