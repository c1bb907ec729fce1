"""Puts the jar and the launcher into the wheel, laid out as in the release archive."""

import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

from setuptools import setup
from setuptools.command.build_py import build_py

ROOT = Path(__file__).resolve().parent.parent
BUILT = ROOT / "job/target"
JAR = BUILT / "graphmill-spark.jar"


def version() -> str:
    if not (ROOT / "pom.xml").exists():
        raise SystemExit("The wheel is built from a whole checkout: pip wheel ./python")
    return ElementTree.parse(ROOT / "pom.xml").findtext("{*}version", "")


def jar_is_current() -> bool:
    sources = [ROOT / "pom.xml", *ROOT.glob("*/pom.xml"), *ROOT.glob("*/src/main/**/*")]
    return JAR.exists() and all(file.stat().st_mtime <= JAR.stat().st_mtime for file in sources)


def build_jar() -> None:
    maven = shutil.which("mvn")
    if maven is None:
        raise SystemExit(
            "Building the wheel needs a JDK and Maven (mvn). Using it needs only Java."
        )
    flags = ["--quiet", "--batch-mode", "-Dquick", "-Dmaven.test.skip", "-pl", "job", "-am"]
    subprocess.run([maven, *flags, "package"], cwd=ROOT, check=True)


class BuildWithJar(build_py):
    def run(self) -> None:
        package = Path(self.build_lib, "graphmill")
        shutil.rmtree(package, ignore_errors=True)  # What an earlier build left would be packed.
        super().run()
        if self.editable_mode:  # The package then finds the checkout around it.
            return
        if not jar_is_current():
            build_jar()
        release = package / "_release"
        shutil.copytree(
            ROOT / "examples", release / "examples", ignore=shutil.ignore_patterns("*.py")
        )
        for folder, files in {
            "bin": [ROOT / "graphmill"],
            "lib": [JAR, *BUILT.glob("*.args")],
        }.items():
            (release / folder).mkdir()
            for file in files:
                shutil.copy(file, release / folder)


setup(version=version(), cmdclass={"build_py": BuildWithJar})
