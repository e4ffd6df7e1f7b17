attempts = []


def test_opens():
    attempts.append("open")
    assert len(attempts) >= 1


def test_opens_a_run(pytester):
    pytester.makepyfile(test_inner="def test_good(): pass\ndef test_bad(): raise KeyError('inner')")
    result = pytester.runpytest("-v")
    assert int(result.ret) == 1
