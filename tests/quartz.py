"""A stand-in for macOS's Quartz, with the names and numbers of pyobjc-framework-Quartz."""

import time
from types import SimpleNamespace

US = dict(enumerate("asdfhgzxcv§bqweryt123465=97-80]ou[ip\rlj'k;\\,/nm."))
SHIFT, CONTROL, OPTION, COMMAND, CAPS_LOCK = 0x20000, 0x40000, 0x80000, 0x100000, 0x10000


class Quartz:
    """`layout` is what each key types, and `posted` is what the system was sent."""

    kCGHIDEventTap, kCGSessionEventTap, kCGHeadInsertEventTap, kCGEventTapOptionListenOnly = 0, 1, 0, 1
    kCGEventKeyDown, kCGEventTapDisabledByTimeout = 10, 0xFFFFFFFE
    kCGKeyboardEventAutorepeat, kCGKeyboardEventKeycode = 8, 9
    kCGScrollEventUnitLine, kCFRunLoopDefaultMode = 1, "default"

    def __init__(self):
        self.layout, self.posted, self.allowed, self.tap = US, [], True, None

    def press(self, code, flags=0, repeat=False):
        event = SimpleNamespace(fields={8: repeat, 9: code}, flags=flags)
        if self.tap.enabled:
            assert self.tap.callback(None, self.kCGEventKeyDown, event, None) is event

    def time_out(self):
        self.tap.enabled = False
        self.tap.callback(None, self.kCGEventTapDisabledByTimeout, None, None)

    def CGEventTapCreate(self, tap, place, options, mask, callback, context):
        assert options == self.kCGEventTapOptionListenOnly and mask == 1 << self.kCGEventKeyDown
        self.tap = SimpleNamespace(callback=callback, enabled=True) if self.allowed else None
        return self.tap

    def CGEventTapEnable(self, tap, enabled):
        tap.enabled = enabled

    def CFMachPortInvalidate(self, tap):
        tap.enabled = False

    def CGEventMaskBit(self, kind):
        return 1 << kind

    def CFMachPortCreateRunLoopSource(self, allocator, tap, order):
        return tap

    def CFRunLoopGetCurrent(self):
        return "loop"

    def CFRunLoopAddSource(self, loop, source, mode):
        pass

    def CFRunLoopRunInMode(self, mode, seconds, once):
        time.sleep(0.01)

    def CGEventGetIntegerValueField(self, event, field):
        return event.fields[field]

    def CGEventGetFlags(self, event):
        return event.flags

    def CGEventSetFlags(self, event, flags):
        event.flags = flags

    def CGEventCreateKeyboardEvent(self, source, code, down):
        return SimpleNamespace(code=code, down=down, flags=0)

    def CGEventKeyboardGetUnicodeString(self, event, most, length, text):
        return 1, self.layout[event.code]

    def CGEventKeyboardSetUnicodeString(self, event, length, text):
        event.text = text[:length]

    def CGEventCreateScrollWheelEvent(self, source, unit, wheels, up, left):
        return SimpleNamespace(unit=unit, up=up, left=left)

    def CGEventPost(self, tap, event):
        self.posted.append(tuple(vars(event).values()))
