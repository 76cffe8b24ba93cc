import math

import numpy as np

from palate.planning.programme import Programme


def choices(*gains, most=1):
    return Programme(np.array(gains, float), np.zeros(len(gains), int), np.full(len(gains), most))


def test_a_limit_is_passed_while_that_is_worth_its_rising_price():
    programme = choices(5, most=9)
    programme.at_most(np.ones(1), 1, 2, 4, 6)
    assert programme.solve(math.inf).counts.tolist() == [3]


def test_a_limit_without_a_price_holds_in_whole_numbers():
    programme = choices(10, 7, 6)
    programme.at_most(np.array([3, 2, 2]), 4)
    assert programme.solve(math.inf).counts.tolist() == [0, 1, 1]


def test_the_least_sum_is_raised():
    programme = choices(0.1, 0.1, 0.1)
    programme.at_most(np.ones(3), 1)
    programme.reward_least(np.array([[9, 0, 3], [0, 9, 3]]), 1)
    assert programme.solve(math.inf).counts.tolist() == [0, 0, 1]
