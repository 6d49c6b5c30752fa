"""The face tracker."""
