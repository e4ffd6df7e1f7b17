import ctypes
import time

POSTAGE = {"home": 3, "far north": 9}


def shelf():
    return []


def label():
    return ctypes.string_at(b"tea")


def drain(left):
    while left:
        time.sleep(0.01)
        left -= 1
    return left


def audit():
    return "balanced"
