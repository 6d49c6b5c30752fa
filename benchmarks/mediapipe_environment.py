"""The environment in which the baselines run, since MediaPipe needs NumPy 1 and Python 3.12 or older.

It is made on first use, in the user's cache folder, and takes 1 GB. This needs Linux or macOS.
"""

import shutil
import subprocess
import sys
from pathlib import Path

import platformdirs

# Never a later MediaPipe: those send usage metrics. Without the caps pip tries a gigabyte of wheels.
PACKAGES = ("mediapipe==0.10.21", "numpy<2", "jax<=0.7.1", "jaxlib<=0.7.1", "opencv-contrib-python<4.12")


def mediapipe_command(*arguments: object) -> list[str]:
    """The command that runs `mediapipe_side.py` with these arguments."""
    folder = platformdirs.user_cache_path("protopose", appauthor=False) / "baselines"
    if not (folder / "ready").exists():
        python = sys.executable if sys.version_info < (3, 13) else _older_python()
        print(f"Installing MediaPipe in {folder}", file=sys.stderr)
        subprocess.run([python, "-m", "venv", "--clear", folder], check=True)
        subprocess.run([folder / "bin/python", "-m", "pip", "install", "-q", *PACKAGES], check=True)
        (folder / "ready").touch()
    return list(map(str, (folder / "bin/python", Path(__file__).with_name("mediapipe_side.py"), *arguments)))


def _older_python() -> str:
    found = shutil.which("python3.11") or shutil.which("python3.12")
    return found or sys.exit("The baselines need python3.11 or python3.12 on the PATH.")
