"""A shared map's updates, and its use from callbacks, signal handlers and other processes."""

import concurrent.futures
import copy
import multiprocessing
import pickle
import signal
import threading

import numpy as np
import pytest

import safewalk
from conftest import failure, in_child, until

NOISE = np.random.default_rng(0).integers(0, 2, (2048, 2048), np.uint8)
# It takes many seconds.
HARD = {"fewest_steps": True, "moves": 8, "health": 100}


def test_each_question_sees_just_the_updates_before_it(client):
    random = np.random.default_rng(3)
    grid, walls, asked = np.zeros((9, 70), int), np.zeros((9, 70), bool), []
    with client.share(grid) as shared:
        for _ in range(200):
            cells = random.random(grid.shape) < 0.01
            grid[cells], walls[cells] = random.integers(3, size=cells.sum()), random.random(cells.sum()) < 0.3
            shared.update(cells if random.random() < 0.5 else np.argwhere(cells), grid[cells], walls[cells])
            asked.append((shared.submit(closest=True), safewalk.solve(grid, walls, closest=True)))
        assert all(future.result() == expected for future, expected in asked)


def test_an_update_takes_one_cell_or_none_and_names_a_mistake(client):
    with client.share([[0, 0, 0]]) as shared:
        for values, least in (
            ({"walls": True}, None),
            ({"walls": False}, 1),
            ({"damage": np.inf}, None),
            ({"damage": 7, "walls": False}, 8),
        ):
            shared.update((0, 1), **values)
            shared.update([], damage=9)
            assert shared.solve().min_health == least
        mistakes = {
            "neither": lambda: shared.update((0, 1)),
            "found -1.0 for row 0, column 2": lambda: shared.update([(0, 1), (0, 2)], damage=[0, -1]),
            "each of 1 positions": lambda: shared.update((0, 1), damage=[1, 2]),
            "found row 5": lambda: shared.update([(0, 1), (5, 0)], damage=0),
            "argwhere": lambda: shared.update(np.where([[1, 1, 0]]), damage=0),
        }
        for cause, mistake in mistakes.items():
            with pytest.raises((TypeError, ValueError, safewalk.Error), match=cause):
                mistake()
        assert shared.solve().min_health == 8


def test_an_update_loses_nothing_that_it_does_not_name(client):
    grid = np.ma.masked_equal([[1, 7, -1, np.nan, 2.5]], -1)
    with client.share(grid, walls=[[0, 1, 0, 1, 1]]) as shared:
        before = shared.walls
        shared.update([(0, 1), (0, 4)], walls=False)
        shared.update((0, 0), damage=3, walls=True)
        shared.update((0, 0), damage=np.inf)
        with pytest.raises(ValueError, match="row 0, column 0, which is a wall"):
            shared.update([(0, 1), (0, 0)], damage=50)
        for column in 2, 3:
            with pytest.raises(ValueError, match="never had a damage"):
                shared.update([(0, 0), (0, column)], walls=False)
        assert (before.tolist(), shared.walls.tolist()) == ([[0, 1, 1, 1, 1]], [[1, 0, 1, 1, 0]])
        shared.update(shared.walls, damage=np.ma.array([9, 0, 0], mask=[1, 0, 0]), walls=False)
        shared.update((0, 0), walls=False)
        assert shared.damage_field(goal=(0, 0)).tolist() == [[3, 10, 10, 10, 12.5]]


def test_an_update_does_not_wait_and_every_later_question_sees_it(client):
    with client.share(NOISE) as shared:
        hard, earlier = shared.submit(**HARD), shared.submit(goal=(0, 0))
        shared.update((0, 0), walls=True)
        assert not hard.done() and shared.walls[0, 0]
        assert failure(lambda: shared.reach(health=999, timeout=0.05))[0] == "DEADLINE_EXCEEDED"
        assert hard.cancel() and not concurrent.futures.wait([hard], 45).not_done
        assert shared.reach(health=999).positions.size == 0 and earlier.result().damage == NOISE[0, 0]

    asks = [
        lambda shared: shared.field()[0, 0] - 1,
        lambda shared: shared.flow().damage[0, 0],
        lambda shared: shared.damage(start=[(0, 0)])[0],
        lambda shared: next(shared.solve_many([{}])).damage,
    ]
    with client.share([[0]]) as shared:
        for damage, ask in enumerate(asks * 20):
            futures = [shared.submit() for _ in range(50)]
            shared.update((0, 0), damage + 1)
            assert ask(shared) == damage + 1 and {future.result().damage for future in futures} == {damage}


def test_updates_without_a_question_are_all_made():
    shared = safewalk.share(np.zeros((1, 1000)))
    for damage in range(200):
        shared.update(np.ones((1, 1000), bool), damage)
    assert shared.solve().damage == 199_000


def uses_every_method(shared, damage):
    shared.update((0, 0), damage)
    trip = {"goal": (0, 0)}
    found = [shared.solve(**trip).damage, shared.submit(**trip).result().damage, shared.damage(**trip)]
    found += [next(shared.solve_many([trip])).damage, shared.reach(max_damage=damage).damage[0, 0]]
    return found == [damage] * 5 and not shared.walls[0, 0]


def test_callbacks_run_in_order_and_may_use_every_method(client):
    with client.share(NOISE) as shared:
        outcomes, is_set_up = [], threading.Event()

        def note(number):
            return lambda _: outcomes.append((number, is_set_up.wait() and uses_every_method(shared, number)))

        timed_out = shared.submit(**HARD, timeout=1)
        for number, future in enumerate([timed_out, *(shared.submit(goal=(0, 0)) for _ in range(200))]):
            future.add_done_callback(note(number))
        is_set_up.set()
        until(lambda: len(outcomes) == 201)
        assert outcomes == [(number, True) for number in range(201)]
        assert failure(timed_out.result)[0] == "DEADLINE_EXCEEDED"


def test_a_signal_handler_may_use_every_method_during_a_search():
    shared = safewalk.share(NOISE)

    def handle(*_):
        raise InterruptedError(uses_every_method(shared, 77))

    earlier = signal.signal(signal.SIGALRM, handle)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.1)
        with pytest.raises(InterruptedError, match="True"):
            shared.solve(**HARD)
    finally:
        signal.signal(signal.SIGALRM, earlier)
    assert shared.solve(goal=(0, 0)).damage == 77


def test_a_child_that_is_forked_during_a_search_may_use_every_method():
    with safewalk.share(NOISE) as shared:
        hard = shared.submit(**HARD)
        shared.update((0, 1), walls=True)
        assert in_child(lambda: uses_every_method(shared, 77) and shared.solve(goal=(0, 1)).damage is None)
        assert in_child(lambda: "before a fork" in failure(hard.result)[1])
        assert not hard.done()


def test_functions_local_clients_and_their_maps_can_be_pickled_and_copied():
    shared = safewalk.local(workers=1).share([[1, 2.5, 3]], walls=[[0, 1, 0]])
    shared.update((0, 2), 4)
    for other in pickle.loads(pickle.dumps(shared)), copy.deepcopy(shared):
        other.update((0, 1), walls=False)
        assert (other.solve().damage, shared.solve().damage) == (7.5, None)
    assert copy.deepcopy(safewalk.local()).solve([[1]]).damage == copy.deepcopy(safewalk.solve)([[1]]).damage == 1
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert [answer.damage for answer in pool.map(safewalk.solve, [[[1]], [[2]]])] == [1, 2]
        assert pool.apply(safewalk.share([[1, 2]]).solve).damage == 3


def test_a_client_of_a_server_says_what_to_do_instead_of_pickling(serve):
    with safewalk.connect(serve().address) as client:
        for unfit, advice in (client, "connect"), (client.solve, "connect"), (client.share([[0]]), "share"):
            with pytest.raises(TypeError, match=advice):
                pickle.dumps(unfit)
