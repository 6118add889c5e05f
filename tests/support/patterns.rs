//! Generated maps, for tests and benchmarks. In the winding ones the corridor is safe and all else is unsafe.

use fastrand::Rng;

use super::map::{Map, Place, SAFE, UNSAFE, WALL};

pub fn random(rng: &mut Rng, rows: usize, columns: usize, unsafe_share: f64, wall_share: f64) -> Map {
    let mut map = Map::from_fn(rows, columns, |_, _| {
        if wall_share > 0.0 && rng.f64() < wall_share { WALL } else { u8::from(rng.f64() < unsafe_share) }
    });
    // A wall in a corner would answer the default query with no search.
    for corner in [0, rows * columns - 1] {
        map.cells[corner] %= WALL;
    }
    map
}

/// The share of unsafe cells in the `index`th grid of the random mix.
pub fn mixed_share(index: usize) -> f64 {
    [0.1, 0.3, 0.5, 0.7, 0.9][index % 5]
}

pub fn all_unsafe(rows: usize, columns: usize) -> Map {
    Map::from_fn(rows, columns, |_, _| UNSAFE)
}

pub fn checkerboard(rows: usize, columns: usize) -> Map {
    Map::from_fn(rows, columns, |row, column| ((row + column) % 2) as u8)
}

pub fn snake_across(rows: usize, columns: usize) -> Map {
    Map::from_fn(rows, columns, |row, column| snake(row, column, columns))
}

pub fn snake_down(rows: usize, columns: usize) -> Map {
    Map::from_fn(rows, columns, |row, column| snake(column, row, rows))
}

fn snake(line: usize, along: usize, length: usize) -> u8 {
    let gap = if line % 4 == 1 { length - 1 } else { 0 };
    u8::from(line % 2 == 1 && along != gap)
}

/// A snake whose lines run diagonally, so that it turns at every step.
pub fn staircase(rows: usize, columns: usize) -> Map {
    Map::from_fn(rows, columns, |row, column| {
        let diagonal = row + column;
        let is_gap = if diagonal % 6 == 2 { row == 0 || column == columns - 1 } else { column == 0 || row == rows - 1 };
        u8::from(diagonal % 3 == 2 && !is_gap)
    })
}

/// Two arms that wind inward from opposite corners and join in the middle.
pub fn spiral(rows: usize, columns: usize) -> Map {
    let mut map = all_unsafe(rows, columns);
    let last = map.cells.len() - 1;
    let mut at = (0, 0);
    let (mut heading, mut turns_in_place) = ((0, 1), 0);
    let ahead = |(row, column): Place, (down, right): (isize, isize), steps: isize| {
        let place = (row.wrapping_add_signed(down * steps), column.wrapping_add_signed(right * steps));
        (place.0 < rows && place.1 < columns).then_some(place)
    };
    while turns_in_place < 2 {
        map.cells[at.0 * columns + at.1] = SAFE;
        map.cells[last - (at.0 * columns + at.1)] = SAFE;
        let is_carved = |steps| ahead(at, heading, steps).is_some_and(|place| map.at(place) == SAFE);
        match ahead(at, heading, 1) {
            Some(next) if !is_carved(1) && !is_carved(2) => (at, turns_in_place) = (next, 0),
            _ => (heading, turns_in_place) = ((heading.1, -heading.0), turns_in_place + 1),
        }
    }
    map
}

/// A maze without loops, carved depth first.
pub fn maze(rng: &mut Rng, rows: usize, columns: usize) -> Map {
    let mut map = all_unsafe(rows, columns);
    map.cells[0] = SAFE;
    let mut stack: Vec<Place> = vec![(0, 0)];
    while let Some(&(row, column)) = stack.last() {
        let around =
            [(row.wrapping_sub(2), column), (row + 2, column), (row, column.wrapping_sub(2)), (row, column + 2)];
        let uncarved: Vec<_> =
            around.into_iter().filter(|&at| at.0 < rows && at.1 < columns && map.at(at) != SAFE).collect();
        if let Some(next) = rng.choice(uncarved) {
            map.cells[row.midpoint(next.0) * columns + column.midpoint(next.1)] = SAFE;
            map.cells[next.0 * columns + next.1] = SAFE;
            stack.push(next);
        } else {
            stack.pop();
        }
    }
    // With an even side, the last corner lies just outside the maze.
    map.cells[(rows - 1) / 2 * 2 * columns + columns - 1] = SAFE;
    map.cells[rows * columns - 1] = SAFE;
    map
}

/// Buildings of this `kind` on about a third of the ground: long and short, at all angles, overlapping into ragged
/// blocks, and some around a closed courtyard.
pub fn city(rng: &mut Rng, side: usize, kind: u8) -> Map {
    let mut map = Map::from_fn(side, side, |_, _| SAFE);
    for _ in 0..side * side / 2200 {
        let (middle, (sin, cos)) = (any_place(rng, &map), (rng.f64() * std::f64::consts::PI).sin_cos());
        let (half_width, half_length) = (3.0 + 10.0 * rng.f64(), 8.0 + 60.0 * rng.f64().powi(2));
        let thickness = if rng.u8(..4) == 0 { 5.0 } else { half_width };
        paint(&mut map, middle, 70, kind, |down, right| {
            let (across, along) = (down * cos + right * sin, right * cos - down * sin);
            (0.0..=thickness).contains(&(half_width - across.abs()).min(half_length - along.abs()))
        });
    }
    map
}

/// Makes round patches of a map's safe cells unsafe.
pub fn with_fires(rng: &mut Rng, mut map: Map, count: usize) -> Map {
    for _ in 0..count {
        let (middle, radius) = (any_place(rng, &map), rng.usize(3..16));
        paint(&mut map, middle, radius, UNSAFE, |down, right| down.hypot(right) < radius as f64);
    }
    map
}

/// Gives `kind` to the safe cells within `reach` of `middle` that `is_inside` picks by their offset.
fn paint(map: &mut Map, middle: Place, reach: usize, kind: u8, is_inside: impl Fn(f64, f64) -> bool) {
    for row in middle.0.saturating_sub(reach)..map.rows.min(middle.0 + reach) {
        for column in middle.1.saturating_sub(reach)..map.columns.min(middle.1 + reach) {
            if map.at((row, column)) == SAFE && is_inside(row as f64 - middle.0 as f64, column as f64 - middle.1 as f64)
            {
                map.cells[row * map.columns + column] = kind;
            }
        }
    }
}

pub fn any_place(rng: &mut Rng, map: &Map) -> Place {
    (rng.usize(..map.rows), rng.usize(..map.columns))
}

pub fn safe_place(rng: &mut Rng, map: &Map) -> Place {
    std::iter::repeat_with(|| any_place(rng, map)).find(|&place| map.at(place) == SAFE).unwrap()
}
