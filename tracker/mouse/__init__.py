"""The hands-free mouse. `mouse.Mouse` is the output; nothing in here draws."""
