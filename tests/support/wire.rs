//! The generated client, and requests and results in a handier form.

use tokio_stream::Stream;
use tonic::transport::Channel;
use tonic::{Status, Streaming};

use super::map::{Map, Place, UNSAFE, WALL};
use super::oracle::{DamageMap, Question, Wanted, same};
use super::real::RealMap;

#[allow(clippy::all, clippy::pedantic)]
mod generated {
    tonic::include_proto!("safewalk.v1");
}
pub use generated::*;

pub type Client = safe_walk_service_client::SafeWalkServiceClient<Channel>;
pub type Outcome = Result<SolveResponse, SolveError>;

pub fn text(text: &str) -> Grid {
    Grid { encoding: Some(grid::Encoding::Text(text.into())), ..Grid::default() }
}

pub fn damage_text(text: &str) -> Grid {
    Grid { encoding: Some(grid::Encoding::DamageText(text.into())), ..Grid::default() }
}

pub fn damage(map: &DamageMap) -> Grid {
    let walls = map.cells.contains(&None).then(|| map.cells.iter().map(|cell| u8::from(cell.is_none())).collect());
    // What lies under a wall must make no difference.
    let encoding = Some(grid::Encoding::Damage(map.cells.iter().map(|cell| cell.unwrap_or(77)).collect()));
    Grid { row_count: map.rows as i32, column_count: map.columns as i32, encoding, walls: walls.unwrap_or_default() }
}

pub fn real_damage(map: &RealMap) -> Grid {
    let encoding = Some(grid::Encoding::RealDamage(map.cells.iter().flat_map(|cell| cell.to_le_bytes()).collect()));
    Grid { row_count: map.rows as i32, column_count: map.columns as i32, encoding, ..Grid::default() }
}

pub fn bits(map: &Map) -> Grid {
    sized(map, grid::Encoding::Bits(map.bits(UNSAFE).into()), || map.bits(WALL))
}

pub fn cells(map: &Map) -> Grid {
    sized(map, grid::Encoding::Cells(map.layer(UNSAFE).into()), || map.layer(WALL))
}

fn sized(map: &Map, encoding: grid::Encoding, walls: impl FnOnce() -> Vec<u8>) -> Grid {
    let walls = map.has_walls().then(walls).unwrap_or_default().into();
    Grid { row_count: map.rows as i32, column_count: map.columns as i32, encoding: Some(encoding), walls }
}

/// A square of `side`, a multiple of 8, whose bytes come from `byte`. Large ones are quick to make.
pub fn square(side: usize, byte: impl FnMut() -> u8) -> Grid {
    let bits = std::iter::repeat_with(byte).take(side * side / 8).collect();
    Grid {
        row_count: side as i32,
        column_count: side as i32,
        encoding: Some(grid::Encoding::Bits(bits)),
        ..Grid::default()
    }
}

/// All unsafe but the top right cell. That keeps the floor uneven, so a search has to count its way across.
pub fn rough_square(side: usize) -> Grid {
    let mut bytes = 1..;
    square(side, || 0xFF - u8::from(bytes.next() == Some(side / 8)))
}

pub fn request(grid: Grid) -> SolveRequest {
    SolveRequest { grid: Some(grid), ..SolveRequest::default() }
}

/// A request whose least health is `number + 1`, so that its result can be told from others.
pub fn numbered(number: usize) -> SolveRequest {
    request(text(&format!("0{}", "1".repeat(number))))
}

/// A request for the stream's shared grid.
pub fn between(start: Place, goal: Place) -> SolveRequest {
    SolveRequest { start: Some(at(start)), goal: Some(at(goal)), ..SolveRequest::default() }
}

pub fn at((row, column): Place) -> Position {
    Position { row: row as i32, column: column as i32 }
}

/// A request for the stream's shared grid, with `goals` even if there is only one, unless it is for the closest cell.
pub fn asking(question: &Question) -> SolveRequest {
    let (objective, health) = match question.path {
        Wanted::FewestSteps { health } => (Objective::FewestSteps, health.map(|health| health as i32)),
        _ => (Objective::LeastDamage, question.reach.map(|health| health as i32)),
    };
    SolveRequest {
        health,
        start: Some(at(question.start)),
        goal: question.closest.then(|| at(question.goals[0])),
        goals: question.goals.iter().copied().map(at).filter(|_| !question.closest).collect(),
        closest: question.closest,
        free_start: question.free_start,
        include_reach: question.reach.is_some() || question.max_damage.is_some(),
        max_damage: question.max_damage,
        include_flow: question.include_flow,
        cell_size: question.cell_size.map(|(height, width)| CellSize { height, width }),
        moves: question.moves as i32 + 1,
        include_path: question.path != Wanted::NoPath,
        objective: objective.into(),
        include_field: question.include_field,
        include_damage_field: question.include_damage_field,
        metric: question.metric as i32 + 1,
        ..SolveRequest::default()
    }
}

/// Says what is wrong with the response to [`asking`] a question.
pub fn check(map: &DamageMap, question: &Question, response: &SolveResponse) -> Result<(), String> {
    let min_health = (!response.no_route).then_some(response.min_health as u32);
    let is_fewest_steps = matches!(question.path, Wanted::FewestSteps { .. });
    let (has_end, has_damage) = (!question.closest || response.no_route, is_fewest_steps || response.no_route);
    let has_path = if has_damage { response.path_damage.is_some() } else { question.path != Wanted::NoPath };
    let walk = map.check(question, min_health, has_path.then_some(&*response.path))?;
    same("path_end", response.path_end, walk.filter(|_| has_end).map(|walk| at(walk.end)))?;
    same("path_damage", response.path_damage, walk.filter(|_| has_damage).map(|walk| walk.damage as i32))?;
    let reach = map.reach(question).map(|(origin, (rows, columns), healths)| Reach {
        origin: Some(at(origin)),
        row_count: rows as i32,
        column_count: columns as i32,
        min_health: healths.into_iter().flat_map(u32::to_le_bytes).collect(),
        damage: map.reach_damages(question).into_iter().flat_map(f64::to_le_bytes).collect(),
    });
    same("reach", &response.reach, &reach)?;
    same(
        "damage_field",
        response.damage_field.to_vec(),
        map.damage_field(question).into_iter().flat_map(f64::to_le_bytes).collect(),
    )?;
    let mut goals: Vec<_> = response.nearest_goal.as_chunks().0.iter().copied().map(i32::from_le_bytes).collect();
    if question.closest {
        same("nearest_goal for one goal", goals.len(), 0)?;
        goals.extend(response.next_steps.iter().map(|&step| -i32::from(step == b'#')));
    }
    map.check_flow(question, (!response.next_steps.is_empty()).then_some((&response.next_steps, &goals)))?;
    let field = if question.include_field { map.field(question) } else { Vec::new() };
    same("field", response.field.to_vec(), field.into_iter().flat_map(u32::to_le_bytes).collect())
}

pub fn with_path(request: SolveRequest) -> SolveRequest {
    SolveRequest { include_path: true, ..request }
}

pub fn message(requests: impl IntoIterator<Item = SolveRequest>) -> SolveBatchRequest {
    SolveBatchRequest { requests: requests.into_iter().collect(), ..SolveBatchRequest::default() }
}

pub fn sharing(grid: Grid, requests: impl IntoIterator<Item = SolveRequest>) -> SolveBatchRequest {
    SolveBatchRequest { shared_grid: Some(grid), ..message(requests) }
}

pub fn edit(place: Place, cell: Option<u8>) -> Edit {
    Edit { position: Some(at(place)), damage: cell.unwrap_or(0).into(), wall: cell.is_none() }
}

/// The edits that make one map the other.
pub fn edits_between(old: &DamageMap, new: &DamageMap) -> Vec<Edit> {
    let changed = (0..new.cells.len()).filter(|&index| old.cells[index] != new.cells[index]);
    changed.map(|index| edit((index / new.columns, index % new.columns), new.cells[index])).collect()
}

pub fn editing(edits: impl Into<Vec<Edit>>, requests: impl IntoIterator<Item = SolveRequest>) -> SolveBatchRequest {
    SolveBatchRequest { edits: edits.into(), ..message(requests) }
}

pub fn outcomes(reply: SolveBatchResponse) -> impl Iterator<Item = Outcome> {
    reply.results.into_iter().map(|result| match result.outcome.expect("every result has an outcome") {
        solve_result::Outcome::Response(response) => Ok(response),
        solve_result::Outcome::Error(error) => Err(error),
    })
}

pub fn min_healths(outcomes: &[Outcome]) -> Vec<i32> {
    outcomes.iter().map(|outcome| outcome.as_ref().unwrap().min_health).collect()
}

/// Whether the oracle agrees with all of `response`.
pub fn is_right(map: &Map, request: &SolveRequest, response: &SolveResponse) -> bool {
    let place = |at: Position| (at.row as usize, at.column as usize);
    let (start, goal) = (request.start.map_or((0, 0), place), request.goal.map_or(map.last(), place));
    let min_health = (!response.no_route).then_some(response.min_health as u32);
    let path = (request.include_path && !response.no_route).then_some(response.path.as_str());
    map.confirms(start, goal, min_health, path)
        && response.no_route == (response.min_health == i32::MAX)
        && (path.is_some() || response.path.is_empty())
        && response.survivable == request.health.map(|health| !response.no_route && health >= response.min_health)
}

/// All results, and the status after them.
pub async fn read_to_end(mut replies: Streaming<SolveBatchResponse>) -> (Vec<Outcome>, Status) {
    let mut results = Vec::new();
    loop {
        match replies.message().await {
            Ok(Some(reply)) => results.extend(outcomes(reply)),
            Ok(None) => return (results, Status::ok("")),
            Err(status) => return (results, status),
        }
    }
}

pub async fn stream(
    client: &mut Client,
    messages: impl Stream<Item = SolveBatchRequest> + Send + 'static,
) -> (Vec<Outcome>, Status) {
    match client.solve_batch(messages).await {
        Ok(replies) => read_to_end(replies.into_inner()).await,
        Err(status) => (Vec::new(), status),
    }
}

pub async fn batch(client: &mut Client, messages: impl Into<Vec<SolveBatchRequest>>) -> (Vec<Outcome>, Status) {
    stream(client, tokio_stream::iter(messages.into())).await
}
