import time


def drain(left):
    while left:
        time.sleep(0.01)
        left -= 1
    return left


def shelf():
    return []
