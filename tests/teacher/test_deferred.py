import subprocess
import sys


def test_mediapipe_loads_without_its_extras_and_they_still_work_for_the_caller():
    script = """
import sys
from concurrent.futures import ThreadPoolExecutor
from tracker.teacher.deferred import import_mediapipe

def use(_):
    import_mediapipe()
    from mediapipe.framework.formats import rect_pb2

list(ThreadPoolExecutor(4).map(use, range(4)))
assert not {"matplotlib", "sounddevice"} & set(sys.modules)
import mediapipe
from mediapipe.tasks.python import vision
assert mediapipe.tasks.vision is vision and mediapipe.tasks.BaseOptions
assert mediapipe.solutions.drawing_utils.DrawingSpec(thickness=3).thickness == 3
"""
    subprocess.run([sys.executable, "-c", script], check=True)
