//! The ways to write a map's costs, and the trips across it.

use fastrand::Rng;

use crate::support::shared::oracle::{DamageMap, Place};

const LONG_TRIPS: usize = 150;
const SHORT_TRIPS: usize = 8000;
const SHORT: usize = 24;

pub type Trip = (Place, Place);

#[derive(Clone, Copy, PartialEq)]
pub enum Costs {
    Even(u8),
    /// Blobs about 20 cells across: 60% of the floor costs 1, 25% costs 2 and 15% costs 5.
    Patches,
}

pub struct Row {
    pub costs: Costs,
    pub moves: usize,
    pub by_distance: bool,
    pub is_short: bool,
    /// The least speed over A*'s.
    pub floor: f64,
}

pub fn rows() -> [Row; 15] {
    let row = |costs, moves, by_distance, is_short, floor| Row { costs, moves, by_distance, is_short, floor };
    let (zero, one) = (Costs::Even(0), Costs::Even(1));
    [
        row(zero, 4, false, false, 6.0),
        row(zero, 8, false, false, 6.0),
        row(zero, 8, true, false, 6.0),
        row(one, 4, false, false, 6.0),
        row(one, 8, false, false, 6.0),
        row(one, 4, true, false, 6.0),
        row(one, 8, true, false, 6.0),
        row(one, 8, false, true, 2.0),
        row(one, 8, true, true, 2.0),
        row(Costs::Patches, 4, false, false, 3.5),
        row(Costs::Patches, 8, false, false, 4.0),
        row(Costs::Patches, 4, true, false, 1.8),
        row(Costs::Patches, 8, true, false, 1.8),
        row(Costs::Patches, 8, false, true, 1.2),
        row(Costs::Patches, 8, true, true, 0.8),
    ]
}

impl Row {
    pub fn name(&self) -> String {
        let costs = if let Costs::Even(cost) = self.costs { format!("Floor of {cost}") } else { "Patches".into() };
        let (metric, trips) =
            (if self.by_distance { "distance" } else { "cells" }, if self.is_short { ", short" } else { "" });
        format!("{costs}, by {metric}, {} moves{trips}", self.moves)
    }
}

/// A Moving AI file, with a floor of 0.
pub fn read_map(file: &str) -> DamageMap {
    let text = std::fs::read_to_string(file).expect(file);
    let lines: Vec<_> = text.lines().skip(4).map(str::as_bytes).collect();
    DamageMap::from_fn(lines.len(), lines[0].len(), |row, column| b".GS".contains(&lines[row][column]).then_some(0))
}

pub fn painted(map: &DamageMap, costs: Costs) -> DamageMap {
    // Noise at every 20th cell, smoothed in between.
    let (rng, across) = (&mut Rng::with_seed(3286), map.columns / 20 + 2);
    let knots: Vec<_> = (0..(map.rows / 20 + 2) * across).map(|_| rng.f64()).collect();
    let mix = |from: f64, to: f64, line: usize| from + (to - from) * (line % 20) as f64 / 20.0;
    let along = |knot: usize, column: usize| {
        mix(knots[knot * across + column / 20], knots[knot * across + column / 20 + 1], column)
    };
    let noise = |row: usize, column| mix(along(row / 20, column), along(row / 20 + 1, column), row);
    let mut sorted: Vec<_> = open_cells(map).into_iter().map(|(row, column)| noise(row, column)).collect();
    sorted.sort_by(f64::total_cmp);
    let cuts = [60, 85].map(|percent| sorted[sorted.len() * percent / 100]);
    let patch = |noise: f64| [1, 2, 5][cuts.iter().filter(|&&cut| noise >= cut).count()];
    DamageMap::from_fn(map.rows, map.columns, |row, column| {
        map.at((row, column)).map(|_| if let Costs::Even(cost) = costs { cost } else { patch(noise(row, column)) })
    })
}

/// Long trips and short ones, between cells that are joined.
pub fn trips(map: &DamageMap) -> [Vec<Trip>; 2] {
    let (rng, open) = (&mut Rng::with_seed(3286), open_cells(map));
    let joined = [(); 3].map(|()| map.best_from(&[open[rng.usize(..open.len())]], safewalk::Moves::Four));
    let joined = joined.into_iter().max_by_key(|best| best.iter().flatten().count()).expect("there are three");
    let is_joined =
        |&(row, column): &Place| map.at((row, column)).is_some() && joined[row * map.columns + column].is_some();
    let places: Vec<_> = open.into_iter().filter(is_joined).collect();
    let long =
        (0..LONG_TRIPS).map(|_| (places[rng.usize(..places.len())], places[rng.usize(..places.len())])).collect();
    let near = || {
        let start = places[rng.usize(..places.len())];
        let [row, column] = [start.0, start.1].map(|line| (line + rng.usize(..=2 * SHORT)).wrapping_sub(SHORT));
        (start, (row, column))
    };
    [long, std::iter::repeat_with(near).filter(|trip| is_joined(&trip.1)).take(SHORT_TRIPS).collect()]
}

fn open_cells(map: &DamageMap) -> Vec<Place> {
    (0..map.cells.len())
        .filter(|&cell| map.cells[cell].is_some())
        .map(|cell| (cell / map.columns, cell % map.columns))
        .collect()
}
