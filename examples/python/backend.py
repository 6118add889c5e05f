"""An asyncio game loop: a fire spreads through a town, and a crowd heads for the nearest open gate."""

import asyncio
import sys

import numpy as np

import safewalk

SIDE, STREET, FIRE = 200, 1, 20
GATES = [(0, 100), (100, SIDE - 1), (SIDE - 1, 100)]


async def play(client: safewalk.Client) -> None:
    rows, columns = np.indices((SIDE, SIDE))
    houses = (rows % 20 > 6) & (columns % 20 > 6)
    units = np.random.default_rng(0).choice(np.argwhere(~houses), 500)
    from_centre = np.hypot(rows - 100, columns - 100)

    with client.share(STREET, houses) as town:
        for tick in range(250):
            # An update never waits, and each later question sees it.
            catches_fire = (from_centre >= tick / 4) & (from_centre < (tick + 1) / 4)
            town.update(catches_fire & ~town.walls, damage=FIRE)
            if tick == 30:
                town.update(GATES[0], walls=True)

            # One search serves the whole crowd, and the loop is free meanwhile.
            flow = await asyncio.to_thread(town.flow, goals=GATES, moves=8, metric="distance")
            if tick in (0, 30):
                crowds = [int((flow.goal[tuple(units.T)] == gate).sum()) for gate in range(len(GATES))]
                print(f"tick {tick}: the gates expect {crowds}")
            steps = flow.step[tuple(units.T)]
            units = (units + steps)[steps.any(axis=1)]
        print(f"tick {tick}: {len(units)} are still in town")


if __name__ == "__main__":
    with safewalk.connect(sys.argv[1]) if len(sys.argv) > 1 else safewalk.local() as client:
        asyncio.run(play(client))
