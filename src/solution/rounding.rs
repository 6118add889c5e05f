//! How a real damage becomes a health.
//!
//! Costs are rounded to float32, so 0.9 + 0.1 comes to just under 1. A damage that close to a limit counts as the limit.

/// The least whole damage whose health would read as "no route" in an int32.
pub const TOO_MUCH: u32 = i32::MAX as u32 - 1;

/// `damage`, and the most by which the rounding of costs could have lowered it.
#[inline(always)]
pub fn with_slack(damage: f64) -> f64 {
    damage + if damage < 1e4 { damage * 1e-7 } else { 0.001 }
}

/// The whole damage that a health must be above. It saturates.
#[inline(always)]
pub fn whole(damage: f64) -> u32 {
    with_slack(damage) as u32
}

/// As a field has it, where infinity is "no route". A finite `damage` that would read so too is noted.
#[inline(always)]
pub fn health(damage: f64, is_too_much: &mut bool) -> u32 {
    *is_too_much |= damage.is_finite() && whole(damage) >= TOO_MUCH;
    whole(damage).min(TOO_MUCH) + 1
}
