"""What the Python client answers, and which arrays it takes."""

import heapq
import itertools
import pickle
import re
from decimal import Decimal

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
        answers = client.solve_many(stack, walls, start=starts, **ends)
        assert [answer.min_health or safewalk.NO_ROUTE for answer in answers] == healths.tolist()
        damages = np.where(healths == safewalk.NO_ROUTE, np.inf, healths - 1)
        np.testing.assert_array_equal(client.damage(stack, walls, start=starts, **ends), damages, strict=True)
    with pytest.raises(ValueError, match="start: found 2 positions, expected one, or 3000"):
        client.min_health(stack, start=starts[:2])
    starts[2500] = 9
    with pytest.raises(safewalk.Error, match="problem 2500: INVALID_ARGUMENT: start: found row 9"):
        client.min_health(stack, start=starts)
    assert client.min_health(stack[:0]).shape == (0,) and client.field(stack[:0]).shape == (0, 4, 6)


def test_a_grid_of_a_stack_that_has_no_goal_has_no_route(client):
    stack, goals = np.ones((2, 1, 2)), np.array([[[0, 0]], [[0, 1]]], bool)
    assert client.min_health(stack, goals=goals, free_start=True).tolist() == [safewalk.NO_ROUTE, 2]
    assert client.flow(stack, goals=goals).goal.tolist() == [[[-1, -1]], [[0, 0]]]
    assert [answer.directions for answer in client.solve_many(stack, goals=goals, path=True)] == [None, "R"]


@pytest.mark.parametrize("moves", [4, 8, "8-cutting"])
def test_a_flow_leads_from_every_cell_as_the_safest_path_does(client, moves):
    random = np.random.default_rng(5)
    stack, walls, goals = (random.random((20, 7, 9)) < share for share in (0.3, 0.2, 0.05))
    for grid, wall, goal, flow in zip(
        stack, walls, goals, client.flow(stack, walls, goals=goals, moves=moves), strict=True
    ):
        best = safest(grid, wall, map(tuple, np.argwhere(goal).tolist()), moves)
        for at in np.ndindex(grid.shape):
            if at not in best:
                assert (flow.path(at), flow.goal[at], flow.damage[at], *flow.step[at]) == (None, -1, np.inf, 0, 0)
                continue
            path = list(map(tuple, flow.path(at).tolist()))
            length = sum(dict(neighbours(wall, here, moves))[to] for here, to in itertools.pairwise(path))
            assert (sum(grid[cell] for cell in path), length) == best[at] and flow.damage[at] == best[at][0]
            assert path[-1] == tuple(np.argwhere(goal)[flow.goal[at]]) and tuple(at + flow.step[at]) == path[:2][-1]


def test_a_flow_to_one_goal_and_its_mistakes(client):
    flow = pickle.loads(pickle.dumps(client.share([[0, np.inf, 0, 0]]).flow()))
    assert (flow.goal.tolist(), flow.step.dtype, flow.step[0, 2].tolist()) == ([[-1, -1, 0, 0]], np.int8, [0, 1])
    with pytest.raises(safewalk.Error, match="start: found row 1"):
        flow.path((1, 0))
    with pytest.raises(TypeError, match="one grid"):
        flow[0]
    with pytest.raises(TypeError, match="stack"):
        client.flow([[[0]]]).path((0, 0))
    flows = client.flow([[[1]], [[2]], [[3]]])
    assert flows[1:][np.int64(1)].damage.tolist() == [[3]]
    with pytest.raises(TypeError, match="number or a slice"):
        flows[0, 0]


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
    within = client.reach(np.ones((2, 3)), moves=8, metric="distance", max_damage=1.5)
    assert (within.damage.tolist(), reach.damage) == ([[0, 1], [1, 2**0.5]], None)
    with pytest.raises(TypeError, match="health"):
        client.reach(hill)


class Variable:
    """As netCDF has them."""

    def __init__(self, array):
        self.array = array

    def __array__(self, dtype=None, copy=None):
        return self.array


def test_a_masked_position_is_refused():
    places = np.ma.array([[0, 1], [0, 0]], mask=[[0, 0], [1, 0]])
    calls = [
        lambda: safewalk.solve([[0, 1]], goals=places),
        lambda: safewalk.solve([[0, 1]], start=places[1]),
        lambda: safewalk.min_health([[[0, 1]]] * 2, goal=list(places)),
        lambda: safewalk.share([[0, 1]]).update(Variable(places), damage=3),
    ]
    for call in calls:
        with pytest.raises(ValueError, match="masked"):
            call()


def test_a_grid_is_broadcast_against_its_walls(client):
    walls = np.array([[[0, 1], [0, 0]], [[0, 0], [0, 1]]], bool)
    assert client.damage_field(1, walls=walls[0], metric="distance").tolist() == [[2, np.inf], [1, 0]]
    assert client.share([2, 3], walls[0]).solve().damage == 7
    assert client.min_health([[1, 2], [3, 4]], walls).tolist() == [9, safewalk.NO_ROUTE]
    assert [answer.damage for answer in client.solve_many(1, walls)] == [3, None]
    assert [answer.damage for answer in client.solve_many(iter(np.ones((2, 2, 2))), walls[0])] == [3, 3]


def test_a_masked_or_infinite_cell_is_a_wall(client):
    masked = np.ma.masked_equal([[0, -9999, 0], [1, 2, 0]], -9999)
    hidden = np.ma.array([[0, 0, 0], [1, 2, 0]], np.uint8, mask=masked.mask)
    for grid in (
        masked,
        hidden,
        masked.astype(float).filled(np.inf),
        list(hidden),
        Variable(hidden),
        [*map(list, hidden)],
    ):
        assert client.solve(grid, goal=(0, 2)).min_health == client.share(grid).solve(goal=(0, 2)).min_health == 4
        assert client.field(grid)[0, 1] == safewalk.NO_ROUTE
    for stack in [hidden, hidden], np.ma.stack([masked, masked]), [list(hidden)] * 2, [Variable(hidden)] * 2:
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


@pytest.mark.parametrize(
    "value", [-0.3, -1, 1e39, np.nan, -np.inf, None, 10**400, np.finfo(np.longdouble).max, Decimal("1e400")]
)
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
        ([[0, 0, 0]], {"walls": [[0, 0]]}, "walls: found the shape"),
        ([[0]], {"cell_size": "wide"}, "cell_size: found 'wide'"),
        ([[0]], {"max_damage": "far"}, "max_damage: found 'far'"),
        ([[0]], {"goals": []}, "goals: .* at least one"),
        ([[0]], {"goal": (0.5, 0)}, "goal: .* two integers"),
        ([[0]], {"goal": np.ones((1, 1), bool)}, r"array of bool with the shape \(1, 1\).* is `goals`"),
        ([[0]], {"start": [(0, 0), (0, 0)]}, "found 2 positions.*solve_many"),
        (1, {"walls": np.zeros((2, 2, 2))}, "walls: .* not a stack"),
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
    # As 0.2.0 pickled it.
    assert safewalk.Answer((2, False, (0, 1), "D", None, 1.0)) == answer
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


def test_the_recipes_in_the_docs_give_what_they_say():
    names = {"safewalk": safewalk, "walls": np.array([[0, 1, 0], [0, 0, 0]]), "costs": np.full((2, 3), 2)}
    names["sites"] = np.array([(0, 0), (0, 2)])
    for code in re.findall(r"```python\n(.*?)```", (ROOT / "docs/questions.md").read_text(), re.DOTALL):
        exec(code, names)
    assert list(names["follow"](b"3#5#9U", 3, 0, 0)) == [(1, 1), (0, 2)] and not list(names["follow"](b"#", 1, 0, 0))
    assert names["steps"].tolist() == [[0, np.inf, 4], [1, 2, 3]]
    assert np.array(names["matrix"]).tolist() == [[0, 4], [4, 0]]
