"""Mellowmax (Asadi & Littman 2017): a next value between the mean and the maximum."""

import numpy as np


def mellowmax(q, mask, omega):
    q = np.where(mask, q, -np.inf)
    best = q.max(axis=1)
    mean = np.exp(omega * (q - best[:, None])).sum(axis=1) / mask.sum(axis=1)
    return best + np.log(mean) / omega
