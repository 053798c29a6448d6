import ast
import subprocess
from pathlib import Path

from warpbook import _core

MODULE = Path(_core.__file__)


def test_the_stub_names_all_that_the_extension_has():
    stub = ast.parse(MODULE.with_name("_core.pyi").read_text())
    names = [node.name for node in stub.body if isinstance(node, ast.ClassDef | ast.FunctionDef)]
    names += [node.target.id for node in stub.body if isinstance(node, ast.AnnAssign)]
    assert public(names) == public(dir(_core))
    assert MODULE.with_name("py.typed").exists()


def public(names):
    return {name for name in names if not name.startswith("_")}


def test_the_extension_cannot_clash_with_other_libraries():
    listing = subprocess.check_output(
        ["readelf", "-W", "--dynamic", "--dyn-syms", MODULE], text=True
    )
    assert "PyInit__core" in listing
    assert "STATIC_TLS" not in listing  # dlopen would fail once the reserve is used up
    assert "libcudart" not in listing and "cudaMalloc" not in listing
