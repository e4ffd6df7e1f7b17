from cart import total


def test_total():
    assert total([200, 300]) < 600


def test_total_of_nothing():
    assert total([]) == 0
