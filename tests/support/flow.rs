//! Follows a flow from every cell.

use super::asking::{Place, same};

/// Its damage, its length and its end.
type Walk = (f64, u64, Place);

/// For each cell, what the steps of its walk cost, their length, and the cell at which they end. `step` gives where a
/// letter leads and what that costs, if it is allowed.
pub fn follow(
    (next_steps, nearest): (&[u8], &[i32]),
    columns: usize,
    goals: &[Place],
    step: impl Fn(Place, char) -> Option<(Place, f64)>,
) -> Result<Vec<Option<Walk>>, String> {
    let mut walks = vec![None; next_steps.len()];
    for first in (0..next_steps.len()).filter(|&cell| next_steps[cell] != b'#') {
        let (mut cell, mut trail) = (first, Vec::new());
        while walks[cell].is_none() && next_steps[cell] != b'5' {
            let letter = char::from(next_steps[cell]);
            let (next, cost) = step((cell / columns, cell % columns), letter).ok_or("a step is not allowed")?;
            trail.push((cell, cost, if letter.is_ascii_digit() { 99 } else { 70 }));
            cell = next.0 * columns + next.1;
            same("the flow goes round", trail.len() > next_steps.len(), false)?;
        }
        let mut walk = *walks[cell].get_or_insert((0.0, 0, (cell / columns, cell % columns)));
        for (cell, cost, length) in trail.into_iter().rev() {
            walk = *walks[cell].insert((walk.0 + cost, walk.1 + length, walk.2));
        }
    }
    let goal = |walk: &Option<(_, _, Place)>| {
        walk.map_or(Some(-1), |walk| goals.iter().position(|&goal| goal == walk.2).map(|it| it as i32))
    };
    same("nearest_goal", Some(nearest.to_vec()), walks.iter().map(goal).collect())?;
    Ok(walks)
}
