"""Installs releases of TensorFlow one by one, and collects their ops for `--target tf-X.Y`.

    make_op_lists.py [RELEASE ...]

Run it from the project's root, in a Python with TensorFlow, with micromamba and Maven at hand. It
replaces these releases, or all, in tensorflow-releases.pb.gz. That is one OpList, which holds each
distinct definition of an op once, with the releases that have it as its summary.
"""

import gzip
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from tensorflow.core.framework.op_def_pb2 import OpDef, OpList

STORE = Path("passes/src/main/resources/dev/graphmill/audit/targets/tensorflow-releases.pb.gz")
FROM_CONDA_FORGE = "2.19 2.18 2.17 2.16 2.15 2.14 2.13 2.12 2.11 2.10 2.9 2.8 2.7 2.6 2.4"
FROM_MAVEN = {
    "2.3": ["org.tensorflow:tensorflow-core-api:0.2.0:jar:linux-x86_64"],
    "1.15": ["org.tensorflow:libtensorflow:1.15.0", "org.tensorflow:libtensorflow_jni:1.15.0"],
}
# TensorFlow 1 has the C API in another module, and some ops are registered only on import.
DUMP_FROM_PYTHON = """
import sys, tensorflow as tf
from tensorflow.compiler.tf2xla.ops import gen_xla_ops
try:
    from tensorflow.python.client import pywrap_tf_session as api
except ImportError:
    from tensorflow.python import pywrap_tensorflow as api
assert tf.__version__.startswith(sys.argv[2] + "."), tf.__version__
open(sys.argv[1], "wb").write(api.TF_GetBuffer(api.TF_GetAllOpList()))
"""
DUMP_FROM_LIBRARY = """
import ctypes, sys
ctypes.CDLL(sys.argv[3], ctypes.RTLD_GLOBAL)
api = ctypes.CDLL(sys.argv[4])
api.TF_Version.restype = ctypes.c_char_p
assert api.TF_Version().decode().startswith(sys.argv[2] + "."), api.TF_Version()
api.TF_GetAllOpList.restype = ctypes.POINTER(ctypes.c_size_t * 2)
open(sys.argv[1], "wb").write(ctypes.string_at(*api.TF_GetAllOpList().contents))
"""
DUMP_FROM_JAVA = """
class Dump {
  public static void main(String[] args) throws Exception {
    byte[] ops = org.tensorflow.TensorFlow.registeredOpList();
    java.nio.file.Files.write(java.nio.file.Path.of(args[0]), ops);
  }
}
"""


def dump_from_conda_forge(release: str, scratch: Path, dump: Path) -> None:
    prefix = scratch / release
    build = "cpu*" if version_of(release) >= (2, 7) else "py3*"
    # Older builds do not say which protobuf and NumPy are too new for them.
    pins = ["protobuf<3.21", "numpy<1.20"] if version_of(release) < (2, 7) else []
    subprocess.run(
        ["micromamba", "create", "-qy", "--no-pyc", "-p", str(prefix), "-c", "conda-forge"]
        + [f"tensorflow={release}.*={build}", *pins],
        env=os.environ | {"CONDA_PKGS_DIRS": str(scratch / "packages")},
        check=True,
    )
    subprocess.run([prefix / "bin/python", "-c", DUMP_FROM_PYTHON, dump, release], check=True)
    for large in (prefix, *scratch.glob("packages/*tensorflow*/")):
        shutil.rmtree(large)


def dump_from_maven(release: str, scratch: Path, dump: Path) -> None:
    folder = scratch / release
    for artifact in FROM_MAVEN[release]:
        copy = ["dependency:copy", f"-Dartifact={artifact}", f"-DoutputDirectory={folder}"]
        subprocess.run(["mvn", "-B", "-q", "-N", *copy], check=True)
    if version_of(release) < (2,):  # its library hides the C API
        (folder / "Dump.java").write_text(DUMP_FROM_JAVA)
        subprocess.run(["java", "-cp", folder / "*", folder / "Dump.java", dump], check=True)
        return
    with zipfile.ZipFile(next(folder.glob("*.jar"))) as jar:
        natives = [name for name in jar.namelist() if "linux" in name and "/libtensorflow" in name]
        libraries = [jar.extract(name, folder) for name in natives]
    libraries.sort(key=lambda path: "framework" not in path)
    subprocess.run([sys.executable, "-c", DUMP_FROM_LIBRARY, dump, release, *libraries], check=True)


def version_of(release: str) -> tuple[int, ...]:
    return tuple(map(int, release.split(".")))


def without_prose(op: OpDef) -> bytes:
    op.ClearField("summary")
    for part in (op, *op.input_arg, *op.output_arg, *op.attr):
        part.ClearField("description")
    encoded: bytes = op.SerializeToString(deterministic=True)
    return encoded


def store(release: str, ops: OpList) -> None:
    releases_by_definition: dict[bytes, set[str]] = defaultdict(set)
    for op in OpList.FromString(gzip.decompress(STORE.read_bytes()) if STORE.exists() else b"").op:
        others = set(op.summary.split()) - {release}
        releases_by_definition[without_prose(op)] = others
    for op in ops.op:
        releases_by_definition[without_prose(op)].add(release)
    merged = OpList()
    for definition, releases in sorted(releases_by_definition.items()):
        if releases:
            merged.op.add(summary=" ".join(sorted(releases, key=version_of))).MergeFromString(
                definition
            )
    STORE.write_bytes(gzip.compress(merged.SerializeToString(), mtime=0))


def main(releases: Sequence[str]) -> int:
    failed = []
    with tempfile.TemporaryDirectory() as scratch:
        dump = Path(scratch, "ops.pb")
        for release in releases or [*FROM_MAVEN, *FROM_CONDA_FORGE.split()]:
            dump_ops = dump_from_maven if release in FROM_MAVEN else dump_from_conda_forge
            try:
                dump_ops(release, Path(scratch), dump)
            except subprocess.CalledProcessError:
                failed.append(release)
                continue
            ops = OpList.FromString(dump.read_bytes())
            store(release, ops)
            print(f"{release}: {len(ops.op)} ops", flush=True)
    if failed:
        print("Could not install or run:", *failed, file=sys.stderr)
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
