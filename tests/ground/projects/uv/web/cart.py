import os

RATES = {"eur": 100, "usd": 110}


def total(cents):
    return sum(cents) * RATES[os.environ.get("SHOP_CURRENCY", "eur")] // 100
