def total(cents: list[int]) -> int:
    return sum(cents)


def receipt() -> str:
    return str(total([200, 300]))
