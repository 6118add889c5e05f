"""Real costs and the distance metric, against scikit-image. It cuts corners."""

import pickle

import numpy as np
import pytest
from skimage.graph import MCP, MCP_Geometric

import safewalk


def terrains(random):
    for kind in range(12):
        shape = random.integers(1, 90, 2)
        noise = random.random(shape)
        costs = [1 + 8 * noise, 10 ** (12 * noise - 8), 400 * noise * (random.random(shape) < 0.5), 9 * noise // 1]
        yield np.where(random.random(shape) < 0.1 * (kind % 3), np.inf, costs[kind % 4]).astype(np.float32)


@pytest.mark.parametrize("moves", [4, "8-cutting"])
@pytest.mark.parametrize(("metric", "search"), [("cells", MCP), ("distance", MCP_Geometric)])
def test_surfaces_and_routes_are_those_of_scikit_image(client, moves, metric, search):
    random = np.random.default_rng(7)
    for costs in terrains(random):
        start, *goals = map(tuple, random.choice(np.argwhere(np.isfinite(costs)), random.integers(2, 5)).tolist())
        expected = search(costs.astype(float), fully_connected=moves != 4).find_costs(goals)[0]
        question = {"goals": goals, "moves": moves, "metric": metric}
        np.testing.assert_allclose(client.damage_field(costs, **question), expected, rtol=1e-12)

        answer = client.solve(costs, start=start, path=True, **question)
        if np.isinf(expected[start]):
            assert (answer.min_health, answer.damage, answer.path) == (None, None, None)
            continue
        on_path, lengths = costs[tuple(answer.path.T)].astype(float), np.hypot(*np.diff(answer.path, axis=0).T)
        paid = on_path.sum() if metric == "cells" else lengths @ (on_path[1:] + on_path[:-1]) / 2
        assert [answer.damage, paid] == pytest.approx([expected[start]] * 2, rel=1e-9)
        assert (answer.min_health, tuple(answer.path[-1]) in goals) == (int(answer.damage) + 1, True)


@pytest.mark.parametrize("moves", [4, "8-cutting"])
@pytest.mark.parametrize("size", [(30, 10), (0.01, 7), 2.5])
def test_a_cell_size_is_scikit_images_sampling(client, moves, size):
    random = np.random.default_rng(8)
    for costs in [*terrains(random), np.full((40, 50), 3, np.float32)]:
        start, goal = map(tuple, random.choice(np.argwhere(np.isfinite(costs)), 2).tolist())
        search = MCP_Geometric(
            costs.astype(float), fully_connected=moves != 4, sampling=np.broadcast_to(size, 2).tolist()
        )
        expected, question = search.find_costs([goal])[0], {"moves": moves, "metric": "distance", "cell_size": size}
        np.testing.assert_allclose(client.flow(costs, goal=goal, **question).damage, expected, rtol=1e-12)
        assert client.damage([costs], start=start, goal=goal, **question)[0] == pytest.approx(expected[start], rel=1e-9)


def test_a_huge_cost_has_an_answer_unless_an_array_cannot_hold_it(client):
    answers = [client.solve([[1, 1e10, 1]], health=health, path=True) for health in (2**31 - 1, 10**10 + 3, 10**400)]
    assert {(answer.min_health, answer.damage, answer.directions) for answer in answers} == {
        (10**10 + 3, 10**10 + 2, "RR")
    }
    assert [answer.survivable for answer in answers] == [False, True, True]
    assert client.solve([[2.0**100]]).min_health == 2**100 + 1
    assert client.damage([[[1e10]]]).tolist() == [1e10]
    for ask, instead in (client.min_health, "`damage`"), (client.field, "the damage field"):
        with pytest.raises(safewalk.Error, match=instead):
            ask([[[1e10]]])


def test_every_layout_of_real_costs_is_read_alike(client):
    costs = np.array([[1, 2, 3], [0.5, np.inf, 300.25]])
    walled = np.nan_to_num(costs, posinf=np.nan)
    forms = [costs, costs.astype(">f4"), np.asfortranarray(costs), costs.tolist(), np.ma.masked_invalid(walled)]
    answers = [client.solve(form, path=True) for form in forms] + [client.solve(walled, np.isnan(walled), path=True)]
    assert {(answer.damage, answer.min_health, answer.directions) for answer in answers} == {(306.25, 307, "RRD")}
    assert pickle.loads(pickle.dumps(answers[0])) == answers[0]
    assert client.solve(np.array([[1000, 2]], np.uint16)).damage == 1002


def test_a_stack_has_a_damage_field_for_each_grid_and_no_upper_limit(client):
    stack, goals = [[[2.0**40, 0.5]], [[1, 2]], [[np.inf, 1]]], [(0, 0), (0, 1), (0, 0)]
    assert client.damage_field(stack, goal=goals).tolist() == [[[2**40, 2**40 + 0.5]], [[3, 2]], [[np.inf, np.inf]]]
    with pytest.raises(safewalk.Error, match=" goal: found row 0, column 2"):
        client.damage_field(stack[0], goal=(0, 2))


def test_a_held_map_gains_and_loses_fractions(client):
    with client.share([[0, 1, 0, 0]], walls=[[0, 0, 0, 1]]) as shared:
        shared.update((0, 1), 2.5)
        closest = shared.solve(closest=True)
        assert (closest.damage, closest.path_damage, closest.directions) == (None, 2.5, "RR")
        assert shared.reach(health=2, metric="distance").min_health.tolist() == [[1, 2]]
        assert shared.damage_field(goal=(0, 0)).tolist() == [[0, 2.5, 2.5, np.inf]]
        with pytest.raises(safewalk.Error, match="the fewest steps need whole damages"):
            shared.solve(goal=(0, 2), fewest_steps=True)
        with pytest.raises(ValueError, match="damage: found 1e39"):
            shared.update((0, 1), 1e39)
        shared.update((0, 1), 2)
        assert shared.solve(goal=(0, 2), fewest_steps=True).path_damage == 2
