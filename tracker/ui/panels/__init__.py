"""The tabs of the window. Each module names a subclass of `tracker.ui.panel.Panel` as PANEL."""
