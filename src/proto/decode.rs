//! Decodes requests from a scan of their fields. Unlike prost, this refuses a field that it does not know, which would
//! otherwise change the question in silence.

use bytes::Bytes;

use super::fields::{Field, fields};
use super::generated::grid::Encoding;
use super::generated::{CellSize, Edit, Grid, Position, SolveRequest};

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("it is no {0}")]
    Malformed(&'static str),
    #[error(
        "{message}: found field {number}, which this server does not know; the server may be older than the client"
    )]
    Unknown { message: &'static str, number: usize },
}

/// Adds to what is in `request`, as protobuf lets a message come in parts. `bytes` are part of `message`, and the cells
/// are not copied out of it.
pub fn request(message: &Bytes, bytes: &[u8], request: &mut SolveRequest) -> Result<(), Fault> {
    const NAME: &str = "SolveRequest";
    for field in fields(bytes) {
        let field = field.ok_or(Fault::Malformed(NAME))?;
        let (number, content) = (|| number(&field, NAME), || content(&field, bytes, NAME));
        match field.number {
            1 => grid(message, content()?, request.grid.get_or_insert_default())?,
            2 => request.health = Some(number()? as i32),
            3 => position(content()?, request.start.get_or_insert_default())?,
            4 => position(content()?, request.goal.get_or_insert_default())?,
            5 => request.include_path = number()? != 0,
            6 => request.moves = number()? as i32,
            7 => position(content()?, request.goals.push_mut(Position::default()))?,
            8 => request.objective = number()? as i32,
            9 => request.include_field = number()? != 0,
            10 => request.closest = number()? != 0,
            11 => request.free_start = number()? != 0,
            12 => request.include_reach = number()? != 0,
            13 => request.metric = number()? as i32,
            14 => request.include_damage_field = number()? != 0,
            15 => request.include_flow = number()? != 0,
            16 => request.max_damage = Some(f64::from_le_bytes(fixed(&field, bytes, NAME)?)),
            17 => cell_size(content()?, request.cell_size.get_or_insert_default())?,
            number => return Err(Fault::Unknown { message: NAME, number }),
        }
    }
    Ok(())
}

/// As [`request`].
pub fn grid(message: &Bytes, bytes: &[u8], grid: &mut Grid) -> Result<(), Fault> {
    const NAME: &str = "Grid";
    for field in fields(bytes) {
        let field = field.ok_or(Fault::Malformed(NAME))?;
        let cells = || content(&field, bytes, NAME).map(|cells| message.slice_ref(cells));
        let text = || str::from_utf8(content(&field, bytes, NAME)?).map_err(|_| Fault::Malformed("UTF-8 text"));
        match field.number {
            1 => grid.row_count = number(&field, NAME)? as i32,
            2 => grid.column_count = number(&field, NAME)? as i32,
            3 => grid.encoding = Some(Encoding::Text(text()?.into())),
            4 => grid.encoding = Some(Encoding::Cells(cells()?)),
            5 => grid.encoding = Some(Encoding::Bits(cells()?)),
            6 => grid.walls = cells()?,
            7 => grid.encoding = Some(Encoding::Damage(cells()?)),
            8 => grid.encoding = Some(Encoding::DamageText(text()?.into())),
            9 => grid.encoding = Some(Encoding::RealDamage(cells()?)),
            number => return Err(Fault::Unknown { message: NAME, number }),
        }
    }
    Ok(())
}

pub fn edit(bytes: &[u8]) -> Result<Edit, Fault> {
    const NAME: &str = "Edit";
    let mut edit = Edit::default();
    for field in fields(bytes) {
        let field = field.ok_or(Fault::Malformed(NAME))?;
        match field.number {
            1 => position(content(&field, bytes, NAME)?, edit.position.get_or_insert_default())?,
            2 => edit.damage = f32::from_le_bytes(fixed(&field, bytes, NAME)?),
            3 => edit.wall = number(&field, NAME)? != 0,
            number => return Err(Fault::Unknown { message: NAME, number }),
        }
    }
    Ok(edit)
}

fn position(bytes: &[u8], position: &mut Position) -> Result<(), Fault> {
    const NAME: &str = "Position";
    for field in fields(bytes) {
        let field = field.ok_or(Fault::Malformed(NAME))?;
        match field.number {
            1 => position.row = number(&field, NAME)? as i32,
            2 => position.column = number(&field, NAME)? as i32,
            number => return Err(Fault::Unknown { message: NAME, number }),
        }
    }
    Ok(())
}

fn cell_size(bytes: &[u8], size: &mut CellSize) -> Result<(), Fault> {
    const NAME: &str = "CellSize";
    for field in fields(bytes) {
        let field = field.ok_or(Fault::Malformed(NAME))?;
        match field.number {
            1 => size.height = f64::from_le_bytes(fixed(&field, bytes, NAME)?),
            2 => size.width = f64::from_le_bytes(fixed(&field, bytes, NAME)?),
            number => return Err(Fault::Unknown { message: NAME, number }),
        }
    }
    Ok(())
}

fn fixed<const BYTES: usize>(field: &Field, bytes: &[u8], message: &'static str) -> Result<[u8; BYTES], Fault> {
    bytes[field.content.clone()].try_into().ok().filter(|_| field.is_fixed).ok_or(Fault::Malformed(message))
}

fn number(field: &Field, message: &'static str) -> Result<u64, Fault> {
    field.varint.ok_or(Fault::Malformed(message))
}

fn content<'a>(field: &Field, bytes: &'a [u8], message: &'static str) -> Result<&'a [u8], Fault> {
    if field.is_delimited { Ok(&bytes[field.content.clone()]) } else { Err(Fault::Malformed(message)) }
}
