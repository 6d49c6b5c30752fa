"""Jones and Poggio's model for any class of flat pictures, on the tracker's own fitter."""
