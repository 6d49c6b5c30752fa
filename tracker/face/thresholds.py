"""Every threshold by which a face is followed, with its unit and its reason."""

# Scores: the mean correlation of image and model. A model mostly scores over 0.8 on its own user, and 0.3 to
# 0.6 on anyone else. The two halves of a face are compared on the same scale.
BEYOND_DOUBT = 0.78  # it is this person, wherever they are and whoever else is there
SAME_PERSON = 0.72  # nobody else reaches it, so a fit needs no second opinion
SOUND = 0.55  # a fit stands even if the teacher sees no face; and halves this alike have nothing over them
HELD = 0.42  # enough to go on without asking
FAINT = 0.27  # less is no match at all, of the face or of one zone of it
SUDDEN = 0.7  # of another score: less is a change in what is seen, such as a cut or a hand, and is no noise

# Degrees.
LEAP = 5.0  # no error of the fit's is this large: it is a real turn, or a fit that has slipped
AGREED = 12.0  # between fit and teacher, whose own error in a wide turn is nearly this
WIDE = 22.0  # a face looks different after such a turn, and no head makes one unforeseen in a frame
SIDE_ON = 38.0  # from the camera: the far side of the face is hidden
PROFILE = SIDE_ON + AGREED  # surely side on

# Seconds.
RETRY = 0.1  # before asking the teacher again, when its answer taught nothing
MOMENT = 0.3  # nobody gets far in it, so it is also the time between looks at what is in doubt
SETTLING = 1.0  # in which a new face shows its rest; and between its audits
WAIT_ALONE = 2.0  # for which someone who was lost is expected back
LIFELESS = 3.0  # without a sign of life, about the time between two blinks
LULL = 4.0  # the longest that anything goes unchecked, when nothing is in doubt
WAIT_IN_COMPANY = 10.0  # before a bystander is followed in their stead; a sway counts as life for as long
AUDIT_SHARES = 1 / 4, 1 / 20  # of the time that a face has been known, between audits: at first, and later

PATIENCE = 4  # looks in a row that must agree before a face is given up, since a blur spoils up to three

# Signs of life.
EXPRESSION = 0.5  # of a channel; light and noise move a portrait's less
SWAY = 0.4  # cm across the view; a portrait's fit wanders less

# Places. A face's region is a square of 1.5 times its size.
IN_VIEW = 0.65  # of the mesh: with less inside the picture, the teacher errs as well
OFF_CENTRE = 0.08  # of a region's side; the teacher labels badly a face that is further from the middle
ONE_FACE = 0.22  # of a region's side; two faces cannot be nearer without one hiding the other
LEEWAY = 1.4  # times; a face that is lost for a moment changes its size, or its reach, by less
SMALL_FACE = 0.2  # of the frame's side; a smaller region needs the far detector
NEAR = 0.1  # cm from where a face is expected, within which the fine cells alone are sure to find it

# What the teacher must say of a new face.
A_FACE = 0.62  # the detector's score, upright. Faces get over 0.75, also in a mask; other things up to 0.5
SURELY_UPRIGHT = 22.0  # the mesh's log odds. A clear face gets over 24, and the same upside down under 19
