//! Random problems, in which every kind of grid meets every kind of question.

use fastrand::Rng;
use safewalk::{Edit, Metric, Moves};

use super::oracle::{DamageMap, Question, Wanted};

pub const ALL_MOVES: [Moves; 3] = [Moves::Four, Moves::Eight, Moves::EightCutting];

pub fn any_map(rng: &mut Rng, rows: usize, columns: usize) -> DamageMap {
    let (kind, share) = (rng.u8(..9), rng.f64());
    let floor = [1, 1, 7, 255][rng.usize(..4)];
    let wall_share = if rng.bool() { 0.0 } else { 0.5 * rng.f64() };
    DamageMap::from_fn(rows, columns, |_, _| {
        let damage = match kind {
            0 => u8::from(rng.f64() < share),
            1 => 255 * u8::from(rng.f64() < share),
            2 => rng.u8(..10),
            3 => rng.u8(..),
            4 => rng.u8(254..),
            5 => floor,
            6 => floor.saturating_add(rng.u8(..5) * u8::from(rng.f64() < share)),
            7 => rng.u8(..4) * u8::from(rng.f64() < 0.05),
            _ => rng.u8(..4) * u8::from(rng.f64() < share),
        };
        (rng.f64() >= wall_share).then_some(damage)
    })
}

pub fn any_question(rng: &mut Rng, map: &DamageMap) -> Question {
    let count = [1, 1, 2, 8][rng.usize(..4)];
    let mut place = || (rng.usize(..map.rows), rng.usize(..map.columns));
    let (start, goals): (_, Vec<_>) = (place(), (0..count).map(|_| place()).collect());
    let moves = ALL_MOVES[rng.usize(..3)];
    let path = match rng.u8(..6) {
        0 => Wanted::NoPath,
        1 | 2 => Wanted::LeastDamage,
        3 => Wanted::FewestSteps { health: None },
        _ => {
            // The telling healths are around the least.
            let from_goals = map.best_from(&goals, moves)[start.0 * map.columns + start.1];
            let least = from_goals.map_or(0, |(damage, _)| damage);
            Wanted::FewestSteps { health: Some(least + rng.u32(..3) + rng.u32(..=least / 3) * rng.u32(..2)) }
        }
    };
    let health =
        if let Wanted::FewestSteps { health } = path { health } else { Some(rng.u32(..4) * rng.u32(..40).pow(2) / 8) };
    let [include_field, include_damage_field, closest, free_start, has_reach, include_flow, is_by_damage] =
        [3, 4, 2, 3, 3, 3, 3].map(|odds| rng.u8(..odds) == 0);
    Question {
        start,
        closest: closest && count == 1,
        goals,
        moves,
        path,
        metric: Metric::Cells,
        cell_size: None,
        include_flow,
        include_field,
        include_damage_field,
        free_start,
        reach: health.filter(|_| has_reach && !is_by_damage),
        max_damage: (has_reach && is_by_damage).then(|| f64::from(rng.u32(..4) * rng.u32(..40).pow(2)) / 8.0),
    }
}

/// A few cells of any kind, some of them twice. Mostly they keep a map of 0s and 1s one, or make it one again.
pub fn any_edits(rng: &mut Rng, map: &mut DamageMap) -> Vec<Edit> {
    let edit = |rng: &mut Rng, map: &mut DamageMap| {
        let costly = map.cells.iter().position(|&cell| cell > Some(1)).filter(|_| rng.bool());
        let index = costly.unwrap_or_else(|| rng.usize(..map.cells.len()));
        let cell = [None, None, Some(0), Some(0), Some(0), Some(1), Some(1), Some(rng.u8(..))][rng.usize(..8)];
        map.set((index / map.columns, index % map.columns), cell)
    };
    (0..rng.usize(..6)).map(|_| edit(rng, map)).collect()
}
