"""The one build step that pyproject.toml cannot express: adding the teacher's networks to the package."""

import runpy
import shutil
from pathlib import Path

from setuptools import Command, setup
from setuptools.command.build import build

ROOT = Path(__file__).parent


class BuildNetworks(Command):
    """Writes the networks into the wheel or, for an editable install, into `models/networks/`."""

    editable_mode = False

    def initialize_options(self):
        self.build_lib = None

    def finalize_options(self):
        self.set_undefined_options("build_py", ("build_lib", "build_lib"))

    def run(self):
        models = ROOT / "models" if self.editable_mode else Path(self.build_lib) / "protopose_models"
        runpy.run_path(str(ROOT / "scripts" / "networks.py"))["write_networks"](models / "networks")

    def get_source_files(self):
        return ["scripts/networks.py"]


class Build(build):
    """The usual build, and then the networks."""

    sub_commands = (*build.sub_commands, ("build_networks", None))

    def run(self):
        # Setuptools would ship what an earlier build left here, such as a module that has since gone.
        for package in ("tracker", "protopose_calibration", "protopose_models"):
            shutil.rmtree(Path(self.build_lib) / package, ignore_errors=True)
        super().run()


setup(cmdclass={"build": Build, "build_networks": BuildNetworks})
