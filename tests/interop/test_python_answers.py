"""What the Python client answers, and which arrays it takes."""

import heapq
import itertools
import pickle
import re

import numpy as np
import pytest

import safewalk
from conftest import ROOT


def neighbours(walls, at, moves):
    def is_open(row, column):
        return 0 <= row < walls.shape[0] and 0 <= column < walls.shape[1] and not walls[row, column]

    for down, right in itertools.product((-1, 0, 1), repeat=2):
        to = at[0] + down, at[1] + right
        is_clear = moves == "8-cutting" or (moves == 8 and is_open(at[0], to[1]) and is_open(to[0], at[1]))
        if to != at and is_open(*to) and (down * right == 0 or is_clear):
            yield to, 99 if down * right else 70


def safest(grid, walls, sources, moves):
    """The least damage and then length to each cell that can be reached."""
    best, heap = {}, sorted((int(grid[at]), 0, at) for at in sources if not walls[at])
    while heap:
        damage, length, at = heapq.heappop(heap)
        if best.setdefault(at, (damage, length)) == (damage, length):
            for to, step in neighbours(walls, at, moves):
                if to not in best:
                    heapq.heappush(heap, (damage + int(grid[to]), length + step, to))
    return best


def quickest(grid, walls, start, goals, moves, health):
    """The fewest steps and then the least damage."""
    least = {} if walls[start] else {start: int(grid[start])}
    for steps in range(grid.size):
        least = {at: damage for at, damage in least.items() if health is None or damage < health}
        if arrived := [least[goal] for goal in goals if goal in least]:
            return steps, min(arrived)
        longer = [
            (damage + int(grid[to]), to) for at, damage in least.items() for to, _ in neighbours(walls, at, moves)
        ]
        least = {to: damage for damage, to in sorted(longer, reverse=True)}
    return None


@pytest.mark.parametrize("moves", [4, 8, "8-cutting"])
@pytest.mark.parametrize("most", [1, 9, 255])
def test_every_question_against_a_naive_search(client, moves, most):
    random = np.random.default_rng(most)
    for _ in range(25):
        shape = random.integers(1, 8, 2)
        grid, walls = random.integers(0, most + 1, shape), random.random(shape) < 0.2
        start, *goals = map(tuple, random.integers(0, shape, (random.integers(2, 5), 2)).tolist())
        reached = safest(grid, walls, [start], moves)
        best = min((reached[goal] for goal in goals if goal in reached), default=None)
        health = None if best is None or random.random() < 0.3 else best[0] + int(random.integers(0, most + 2))
        ends = {"goal": goals[0]} if len(goals) == 1 else {"goals": goals}
        question = {"start": start, "moves": moves, "health": health, **ends}

        asked = [{}, {"path": True}, {"fewest_steps": True}]
        bare, safe, quick = answers = [client.solve(grid, walls, **question, **more) for more in asked]
        assert bare.path is None and all(answer.min_health == (best and best[0] + 1) for answer in answers)
        assert bare.damage == (best and best[0])
        assert bare.survivable == (None if health is None else health > best[0])
        found = []
        for answer in safe, quick:
            path = [] if answer.path is None else list(map(tuple, answer.path.tolist()))
            length = sum(dict(neighbours(walls, at, moves))[to] for at, to in itertools.pairwise(path))
            assert not path or (path[0] == start and path[-1] in goals and len(answer.directions) == len(path) - 1)
            found.append((len(path) - 1, sum(grid[at] for at in path), length) if path else None)
        assert (found[0] and found[0][1:]) == best
        assert (found[1] and found[1][:2]) == quickest(grid, walls, start, goals, moves, health)
        assert quick.path_damage == (found[1] and found[1][1])

        field = np.full(shape, safewalk.NO_ROUTE)
        for at, (damage, _) in safest(grid, walls, goals, moves).items():
            field[at] = damage + 1
        np.testing.assert_array_equal(
            client.field(grid, walls, moves=moves, **ends), field.astype(np.int32), strict=True
        )
        assert client.min_health([grid] * 2, walls, **question).tolist() == [field[start]] * 2
        assert (
            list(client.solve_many([{"grid": grid, "walls": walls, **more} for more in asked], **question)) == answers
        )
        with client.share(grid, walls) as shared:
            assert list(shared.solve_many(asked, **question)) == answers
            assert [shared.solve(**question), shared.submit(**question, path=True).result()] == answers[:2]
            np.testing.assert_array_equal(shared.field(moves=moves, **ends), field)
            starts = np.argwhere(np.ones(shape))
            assert shared.min_health(start=starts, moves=moves, **ends).tolist() == field.ravel().tolist()


def test_each_grid_of_a_stack_may_have_its_own_ends_and_walls(client):
    random, count = np.random.default_rng(2), 3000
    stack, walls = random.integers(0, 5, (count, 4, 6)), random.random((count, 4, 6)) < 0.2
    starts, goals = random.integers(0, (4, 6), (2, count, 2))
    expected = np.full(stack.shape, safewalk.NO_ROUTE)
    for index, goal in enumerate(goals.tolist()):
        for at, (damage, _) in safest(stack[index], walls[index], [tuple(goal)], 4).items():
            expected[index][at] = damage + 1
    mask = np.zeros(stack.shape, bool)
    mask[np.arange(count), *goals.T] = True
    for ends in {"goal": goals}, {"goal": goals.tolist()}, {"goals": mask}:
        np.testing.assert_array_equal(client.field(stack, walls, **ends), expected)
        healths = client.min_health(stack, walls, start=starts, **ends)
        np.testing.assert_array_equal(healths, expected[np.arange(count), *starts.T])
    with pytest.raises(ValueError, match="start: found 2 positions, expected one, or 3000"):
        client.min_health(stack, start=starts[:2])
    starts[2500] = 9
    with pytest.raises(safewalk.Error, match="problem 2500: INVALID_ARGUMENT: start: found row 9"):
        client.min_health(stack, start=starts)
    assert client.min_health(stack[:0]).shape == (0,) and client.field(stack[:0]).shape == (0, 4, 6)


def test_closest_a_free_start_and_a_reach(client):
    answer = client.solve([[0, 0, np.inf, 0]], closest=True)
    assert (answer.min_health, answer.damage, answer.directions, answer.path_damage) == (None, None, "R", 0)
    assert client.solve([[np.inf, 1, 2]], free_start=True).min_health == 4
    assert client.min_health([[[np.inf, 1, 2]]], free_start=True, closest=True).tolist() == [4]
    hill = [[1, 1, 1], [1, 9, 1], [1, 1, 1]]
    for reach in client.reach(hill, start=(2, 1), health=4), client.share(hill).reach(start=(2, 1), health=4):
        assert (reach.origin, reach.min_health.tolist()) == ((1, 0), [[4, safewalk.NO_ROUTE, 4], [3, 2, 3]])
        assert reach.positions.tolist() == [[1, 0], [1, 2], [2, 0], [2, 1], [2, 2]]
    assert client.reach(hill, health=1).positions.shape == (0, 2)
    with pytest.raises(TypeError, match="health"):
        client.reach(hill)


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
            ({"damage": 7}, 8),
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


def test_a_masked_or_infinite_cell_is_a_wall(client):
    masked = np.ma.masked_equal([[0, -9999, 0], [1, 2, 0]], -9999)
    hidden = np.ma.array([[0, 0, 0], [1, 2, 0]], np.uint8, mask=masked.mask)
    for grid in masked, hidden, masked.astype(float).filled(np.inf), list(hidden):
        assert client.solve(grid, goal=(0, 2)).min_health == client.share(grid).solve(goal=(0, 2)).min_health == 4
        assert client.field(grid)[0, 1] == safewalk.NO_ROUTE
    for stack in [hidden, hidden], np.ma.stack([masked, masked]):
        assert client.min_health(stack, goal=(0, 2)).tolist() == [4, 4]


def test_goals_are_positions_or_a_mask_but_never_what_where_gives(client):
    grid, mask = np.arange(9).reshape(3, 3), np.array([[0, 0, 1], [0, 1, 0], [0, 0, 0]], bool)
    assert client.solve(grid, goals=mask).min_health == client.solve(grid, goals=np.argwhere(mask)).min_health == 4
    with pytest.raises(ValueError, match="argwhere"):
        client.solve(grid, goals=np.where(mask))
    with pytest.raises(safewalk.Error, match="goals"):
        client.solve(grid, goals=mask & False)


@pytest.mark.parametrize(("keyword", "instead"), [({"start": (0, 0)}, "`goal`"), ({"health": 3}, "`reach`")])
def test_a_field_refuses_what_it_would_ignore(keyword, instead):
    with pytest.raises(TypeError, match=instead):
        safewalk.field([[0]], **keyword)


@pytest.mark.parametrize("most", [1, 100])
def test_any_layout_and_dtype_gives_the_same_answers(client, most):
    stack = np.random.default_rng(1).integers(0, most + 1, (30, 9, 13), np.uint8)
    expected = [client.solve(grid.tolist()).min_health for grid in stack]
    frozen = stack.copy()
    frozen.flags.writeable = False
    forms = [stack.astype(dtype) for dtype in ["i1", ">i4", "u8", "f2", "f8", object, *([bool] if most == 1 else [])]]
    forms += [frozen, np.asfortranarray(stack), np.repeat(stack, 2, axis=2)[:, :, ::2], stack[:, ::-1, ::-1]]
    forms += [stack.transpose(0, 2, 1)]
    for form in forms:
        assert client.min_health(form).tolist() == expected
        assert [answer.min_health for answer in client.solve_many(form)] == expected


@pytest.mark.parametrize("value", [-0.3, -1, 1e39, np.nan, -np.inf, None, 10**400])
def test_a_value_that_is_no_damage_is_refused_with_its_place_unless_a_wall_covers_it(client, value):
    grid = [[0, 0, 0], [0, value, 0]]
    with pytest.raises(ValueError, match="at row 1, column 1, expected a number from 0"):
        client.solve(grid)
    with pytest.raises(ValueError, match="at grid 1, row 1, column 1"):
        client.min_health([np.zeros((2, 3), int).tolist(), grid])
    assert client.solve(grid, walls=[[0, 0, 0], [0, 1, 0]]).min_health == 1


@pytest.mark.parametrize(
    ("grid", "more", "expected"),
    [
        ([0, 1], {}, "expected 2 dimensions"),
        ([[]], {}, "at least one cell"),
        ([["0"]], {}, "expected booleans or numbers"),
        ([[0]], {"walls": [[255]]}, "walls: found 255 at row 0, column 0, expected 0 or 1"),
        ([[0]], {"walls": [[0, 0]]}, "walls: found the shape"),
        ([[0]], {"goals": []}, "goals: .* at least one"),
        ([[0]], {"goal": (0.5, 0)}, "goal: .* two integers"),
        ([[0]], {"health": 2.0}, "health: found 2.0, expected an integer"),
        ([[0]], {"moves": 6}, "moves: found 6"),
        ([[0]], {"heath": 6}, "unknown keyword 'heath'"),
    ],
)
def test_a_mistake_is_named(client, grid, more, expected):
    with pytest.raises((ValueError, TypeError), match=expected):
        client.solve(grid, **more)


@pytest.mark.parametrize(("bad", "kind"), [({"grid": [[0]], "goal": (0, 1)}, safewalk.Error), ([[-0.5]], ValueError)])
def test_the_answers_before_a_bad_problem_are_delivered(client, bad, kind):
    answers = []
    with pytest.raises(kind) as raised:
        answers.extend(client.solve_many([[[1]]] * 3000 + [bad, [[1]]]))
    assert len(answers) == 3000
    if kind is safewalk.Error:
        error = pickle.loads(pickle.dumps(raised.value))
        assert (error.code, error.index) == (safewalk.StatusCode.INVALID_ARGUMENT, 3000)


def test_a_bad_question_leaves_a_shared_grid_usable(client):
    with client.share([[0, 1]]) as shared:
        with pytest.raises(safewalk.Error, match="goal: found row 5"):
            shared.solve(goal=(5, 5))
        assert shared.solve().min_health == 2


def test_a_path_over_the_usual_limit_of_grpc_arrives(client):
    assert len(client.solve(np.zeros((1, 5_000_000), bool), path=True).path) == 5_000_000


def test_an_answer_can_be_pickled_and_compared():
    answer = safewalk.solve([[0, 1], [0, 0]], start=(0, 1), health=1, path=True)
    copy = pickle.loads(pickle.dumps(answer))
    assert {copy} == {answer} != {safewalk.solve([[0, 1], [0, 0]], health=1, path=True)}
    assert copy.path.tolist() == [[0, 1], [1, 1]]
    assert repr(copy) == "Answer(min_health=2, damage=1, survivable=False, directions='D', path_damage=None)"


def test_progress_is_shown_when_asked_for(client, capsys):
    assert len(client.min_health(np.zeros((7, 2, 2)), progress=True)) == 7
    assert len(list(client.solve_many(np.zeros((9, 2, 2)), progress=True))) == 9
    assert re.search("7/7.*9/9", capsys.readouterr().err, re.DOTALL)


@pytest.mark.parametrize("page", ["README.md", "clients/python/README.md"])
def test_the_python_in_the_docs_runs(serve, page):
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    exec(code.replace("127.0.0.1:50051", serve().address), {})
