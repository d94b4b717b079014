import numpy as np

from embed_service.retrieval.ranking.calibration import LEAST_CHANCE, Calibration, Scale


def test_being_unlike_small_talk_lowers_the_bar_only_so_far():
    scale = Scale(median=0.8, deviation=0.02)
    calibration = Calibration(0.45, scale, scale, [[1.0, 0.0]], talk_to_talk=0.9, talk_to_passage=0.8)
    chatty, plain, odd, odder = (calibration.chance(np.array([near, 0])) for near in (0.95, 0.9, 0.8, 0.5))
    assert chatty > plain > odd == odder == LEAST_CHANCE
