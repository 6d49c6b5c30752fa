import subprocess
import sys


def test_mediapipe_loads_without_its_extras_and_they_still_work_for_the_caller():
    script = """
import sys
from tracker.deferred import import_mediapipe
import_mediapipe()
assert not {"matplotlib", "sounddevice"} & set(sys.modules)
import mediapipe
from mediapipe.tasks.python import vision
assert mediapipe.tasks.vision is vision and mediapipe.tasks.BaseOptions
assert mediapipe.solutions.drawing_utils.DrawingSpec(thickness=3).thickness == 3
"""
    subprocess.run([sys.executable, "-c", script], check=True)
