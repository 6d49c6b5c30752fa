"""The hand tracker."""
