"""The public Tracker."""
