"""A game loop: a fire spreads through a town, and each tick some units plan their way to the gate."""

import sys

import numpy as np

import safewalk

SIDE, FIRE, HEALTH = 200, 5, 20
GATE = (SIDE // 2, SIDE - 1)


def main() -> None:
    rows, columns = np.indices((SIDE, SIDE))
    houses = (rows % 20 > 6) & (columns % 20 > 6)
    units = [(row, 0) for row in range(0, SIDE, 4)]
    burning = np.zeros((SIDE, SIDE), bool)

    client = safewalk.connect(sys.argv[1]) if len(sys.argv) > 1 else safewalk.local()
    with client, client.share(burning, houses) as town:
        for tick in range(1, 31):
            # Only the cells that changed are sent.
            caught = (np.hypot(rows - 100, columns - 100) < 3.5 * tick) & ~burning & ~houses
            burning |= caught
            town.update(caught, damage=FIRE)
            if tick == 30:
                town.update(GATE, walls=True)

            # Any thread may ask at any time, and each question sees the updates that were made before it.
            plans = [town.submit(start=unit, goal=GATE, moves=8, closest=True, free_start=True) for unit in units]
            answers = [plan.result(timeout=10) for plan in plans]
            if tick in (1, 29):
                print(f"tick {tick}: the way out takes a health of {max(answer.min_health or 0 for answer in answers)}")
        ends = {tuple(answer.path[-1].tolist()) for answer in answers if answer.path is not None}
        print(f"tick 30: the gate is shut, and they head for {', '.join(map(str, sorted(ends)))}")
        print(f"a unit in the fire can get to {len(town.reach(start=(100, 100), health=HEALTH).positions)} cells")


if __name__ == "__main__":
    main()
