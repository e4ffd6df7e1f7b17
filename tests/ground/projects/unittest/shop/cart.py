RATES = {"eur": 100, "us dollar": 110}


def total(cents, currency="eur"):
    return sum(cents) * RATES[currency] // 100


def count(cents):
    return len(cents)
