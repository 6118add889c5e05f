//! Random problems, in which every kind of grid meets every kind of question.

use fastrand::Rng;
use safewalk::Moves;

use super::oracle::{DamageMap, Question, Wanted};

pub const ALL_MOVES: [Moves; 3] = [Moves::Four, Moves::Eight, Moves::EightCutting];

pub fn any_map(rng: &mut Rng, rows: usize, columns: usize) -> DamageMap {
    let (kind, share) = (rng.u8(..6), rng.f64());
    let wall_share = if rng.bool() { 0.0 } else { 0.5 * rng.f64() };
    DamageMap::from_fn(rows, columns, |_, _| {
        let damage = match kind {
            0 => u8::from(rng.f64() < share),
            1 => 255 * u8::from(rng.f64() < share),
            2 => rng.u8(..10),
            3 => rng.u8(..),
            4 => rng.u8(254..),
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
    Question { start, goals, moves, path, include_field: rng.u8(..3) == 0 }
}
