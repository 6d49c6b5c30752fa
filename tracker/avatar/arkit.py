"""The names of ARKit's 52 blend shapes, of which the tracker's face channels are a part."""

_PAIRS = (
    "browDown browOuterUp cheekSquint eyeBlink eyeLookDown eyeLookIn eyeLookOut eyeLookUp eyeSquint eyeWide "
    "mouthDimple mouthFrown mouthLowerDown mouthPress mouthSmile mouthStretch mouthUpperUp noseSneer"
)
_SINGLES = (
    "browInnerUp cheekPuff jawForward jawLeft jawOpen jawRight mouthClose mouthFunnel mouthLeft mouthPucker "
    "mouthRight mouthRollLower mouthRollUpper mouthShrugLower mouthShrugUpper tongueOut"
)

BLEND_SHAPES = (*(name + side for name in _PAIRS.split() for side in ("Left", "Right")), *_SINGLES.split())
CAPITALISED = tuple(name[0].upper() + name[1:] for name in BLEND_SHAPES)
