"""Rows in the layout of OpenFace 2's CSV, for scripts that already read it."""

import math

from tracker.tracking.result import Gaze, Pose, Result

SEPARATOR = ", "
COLUMNS = (
    *("frame", "face_id", "timestamp", "confidence", "success"),
    *("pose_Tx", "pose_Ty", "pose_Tz", "pose_Rx", "pose_Ry", "pose_Rz"),
)
# OpenFace puts these before the pose. Here they end the row, so that the other columns keep their places.
GAZE_COLUMNS = ("gaze_angle_x", "gaze_angle_y")
# OpenFace's x_0 to x_67 are the 68 points of iBUG 300-W. These are the mesh's points that are most like them.
LANDMARKS = (
    *(127, 234, 93, 132, 58, 136, 150, 176, 152, 400, 379, 365, 288, 361, 323, 454, 356),  # jaw
    *(70, 63, 105, 66, 107, 336, 296, 334, 293, 300),  # brows
    *(168, 197, 5, 4, 98, 97, 2, 326, 327),  # nose
    *(33, 160, 158, 133, 153, 144, 362, 385, 387, 263, 373, 380),  # eyes
    *(61, 39, 37, 0, 267, 269, 291, 405, 314, 17, 84, 181),  # lips, outside
    *(78, 82, 13, 312, 308, 317, 14, 87),  # and inside
)
_ROW = SEPARATOR.join(("%d", "%d", "%.3f", "%.2f", "%d", *["%.1f"] * 3, *["%.3f"] * 3))


def openface_pose(pose: Pose) -> tuple[float, ...]:
    """Millimetres, and the radians of R = Rx Ry Rz."""
    (r00, r01, r02), (_, _, r12), (_, _, r22) = pose.rotation.tolist()
    angles = math.atan2(-r12, r22), math.atan2(r02, math.hypot(r00, r01)), math.atan2(-r01, r00)
    return 10 * pose.x, 10 * pose.y, 10 * pose.z, *angles


def openface_gaze(gaze: Gaze) -> tuple[float, float]:
    """Radians: atan2(x, -z) and atan2(y, -z) of the line of gaze, as in OpenFace's `GetGazeAngle`."""
    yaw, pitch = map(math.radians, gaze)
    return -yaw, math.atan2(-math.sin(pitch), math.cos(pitch) * math.cos(yaw))


def openface_row(result: Result, landmarks: str = "") -> str:
    """Every cell is a number, so a lost frame has `success` 0 and zeros. `landmarks` are their cells."""
    pose = openface_pose(result.pose) if result.pose else (0.0,) * 6
    gaze = openface_gaze(result.gaze) if result.gaze else (0.0, 0.0)
    head = result.frame + 1, result.face or 0, result.time, result.confidence, result.pose is not None
    return _ROW % (*head, *pose) + landmarks + f"{SEPARATOR}%.3f" * 2 % gaze
