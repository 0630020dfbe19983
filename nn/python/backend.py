"""Builds the package: pip calls build_wheel, and make calls the steps that it cannot do itself.

    backend.py source FILE            writes the C source of archnn._native
    backend.py wheel PACKAGE FOLDER   packs a built package into a wheel
"""

import base64
import contextlib
import hashlib
import io
import os
import re
import subprocess
import sys
import sysconfig
import tempfile
import tomllib
import zipfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]


def write_source(path: str) -> None:
    import cffi

    builder = cffi.FFI()
    builder.cdef((HERE / "native.cdef").read_text())
    builder.set_source("archnn._native", '#include "nn/python/watch_impl.h"\n#include <stdlib.h>')
    with contextlib.redirect_stdout(io.StringIO()):
        builder.emit_c_code(path)
    Path(path).touch()  # cffi leaves a file alone that would not change


def metadata(version: str) -> str:
    project = tomllib.loads((HERE / "pyproject.toml").read_text())["project"]
    lines = ["Metadata-Version: 2.1", f"Name: {project['name']}", f"Version: {version}",
             f"Summary: {project['description']}", f"Requires-Python: {project['requires-python']}"]
    lines += [f"Requires-Dist: {need}" for need in project["dependencies"]]
    for extra, needs in project["optional-dependencies"].items():
        lines += [f"Provides-Extra: {extra}"]
        lines += [f'Requires-Dist: {need}; extra == "{extra}"' for need in needs]
    return "\n".join(lines) + "\n"


def record(files: dict[str, bytes], own_name: str) -> str:
    def line(name: str, content: bytes) -> str:
        digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
        return f"{name},sha256={digest},{len(content)}\n"

    return "".join(line(*file) for file in files.items()) + f"{own_name},,\n"


def write_wheel(package: Path, folder: Path) -> Path:
    version = re.findall(r'ARCH_VERSION "(.*)"', (ROOT / "arch/base/api.h").read_text())[0]
    tag = "cp311-abi3-" + re.sub(r"\W", "_", sysconfig.get_platform())
    info = f"archnn-{version}.dist-info"
    files = {f"archnn/{path.name}": path.read_bytes()
             for path in sorted(package.iterdir()) if path.is_file()}
    files[f"{info}/METADATA"] = metadata(version).encode()
    files[f"{info}/WHEEL"] = ("Wheel-Version: 1.0\nGenerator: archnn\nRoot-Is-Purelib: false\n"
                              f"Tag: {tag}\n").encode()
    files[f"{info}/RECORD"] = record(files, f"{info}/RECORD").encode()

    path = folder / f"archnn-{version}-{tag}.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)  # which has no date, so that the bytes repeat
            entry.external_attr = 0o100644 << 16
            wheel.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return path


def build_wheel(wheel_directory: str, config_settings: object = None,
                metadata_directory: object = None) -> str:
    with tempfile.TemporaryDirectory() as build:
        subprocess.run(["make", f"-j{len(os.sched_getaffinity(0))}", "python-package", "MPI=0",
                        f"BUILD={build}", f"PACKAGE_PYTHON={sys.executable}"], cwd=ROOT, check=True)
        return write_wheel(Path(build, "python/archnn"), Path(wheel_directory)).name


class UnsupportedOperation(Exception):
    """The name that build front ends look for."""


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    raise UnsupportedOperation('the package needs the whole source tree, which "make dist" packs')


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["source", file]:
            write_source(file)
        case ["wheel", built, output]:
            print(write_wheel(Path(built), Path(output)))
        case _:
            sys.exit(__doc__)
