//! The three encodings of a grid: they agree, they never panic, and their errors name the cause.

mod support;

use fastrand::Rng;
use proptest::prelude::*;
use safewalk::{Cell, Grid, GridError, Position, Query, Solver};
use support::map::{Map, UNSAFE, WALL};
use support::{patterns, seeding::seeded};

fn cells_of(grid: &Grid) -> (usize, usize, Vec<u8>) {
    let map = Map::from_fn(grid.rows(), grid.columns(), |row, column| match grid.get(Position::new(row, column)) {
        Some(Cell::Safe) => 0,
        Some(Cell::Unsafe) => UNSAFE,
        Some(Cell::Wall) => WALL,
        None => panic!("no cell at {row}, {column}"),
    });
    (map.rows, map.columns, map.cells)
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn the_encodings_agree(rows in 1..20_usize, columns in 1..140_usize, has_walls: bool, seed: u64) {
        let map = patterns::random(&mut Rng::with_seed(seed), rows, columns, 0.5, if has_walls { 0.2 } else { 0.0 });
        let mut grids = vec![
            Grid::from_cells(rows, columns, &map.layer(UNSAFE), Some(&map.layer(WALL))),
            Grid::from_bits(rows, columns, &map.bits(UNSAFE), Some(&map.bits(WALL))),
        ];
        grids.extend(["/", "\n", "\r\n"].map(|between| format!(" \n{}\r\n", map.text(between)).parse()));
        if !has_walls {
            let nested: Vec<_> = map.cells.chunks(columns).collect();
            grids.extend([format!("{nested:?}").parse(), format!("{nested:#?}").replace(",\n    ]", "]").replace(",\n]", "]").parse()]);
        }
        for grid in grids {
            prop_assert_eq!(cells_of(&grid?), (rows, columns, map.cells.clone()));
        }
    }

    #[test]
    fn any_text_gives_a_grid_or_a_short_plain_error(text in r"[\[\]01#/, \n\r]{0,24}|\[\[[01,\]\[]{0,12}\]\]|\PC{0,99}|.{0,9}") {
        match text.parse::<Grid>() {
            Ok(grid) => prop_assert_eq!(grid.rows() * grid.columns(), text.matches(['0', '1', '#']).count()),
            Err(error) => {
                let message = error.to_string();
                prop_assert!(message.len() < 200 && message.chars().all(|c| c == ' ' || c.is_ascii_graphic()), "{}", message);
            }
        }
    }

    #[test]
    fn any_bytes_give_a_grid_or_an_error(
        rows in prop_oneof![0..4_usize, any::<usize>()],
        columns in prop_oneof![0..10_usize, any::<usize>()],
        bytes in prop::collection::vec(prop_oneof![0..2_u8, any::<u8>()], 0..8),
    ) {
        let is_exact = rows.checked_mul(columns) == Some(bytes.len()) && !bytes.is_empty();
        prop_assert_eq!(Grid::from_cells(rows, columns, &bytes, None).is_ok(), is_exact && bytes.iter().all(|&cell| cell < 2));
        if let Ok(grid) = Grid::from_bits(rows, columns, &bytes, None) {
            let (rows, columns, cells) = cells_of(&grid);
            prop_assert_eq!(Map { rows, columns, cells }.bits(UNSAFE), bytes);
        }
    }
}

#[test]
fn errors_name_the_field_the_place_and_the_cause() {
    let text = |text: &str| text.parse::<Grid>();
    let cases: [(Result<Grid, GridError>, &str); 17] = [
        (
            Grid::from_cells(2, 2, &[0, 0, 255, 0], None),
            "cells: found 255 at row 1, column 0, expected 0 or 1 (for a 0/255",
        ),
        (Grid::from_cells(1, 2, &[0, 0], Some(&[0, 2])), "walls: found 2 at row 0, column 1"),
        (
            Grid::from_cells(1, 2, &[0; 16], None),
            "cells: found 16 bytes, expected 2 for 1 x 2 cells (each cell is wider",
        ),
        (Grid::from_cells(0, 2, &[], None), "row_count: found 0"),
        (Grid::from_bits(2, 3, &[0, 0b0000_0100], None), "bits: found a padding bit set at row 1, column 5"),
        (Grid::from_bits(4, 4, &[0, 0], None), "bits: found 2 bytes, expected 4 for 4 x 4 cells (each row is padded"),
        (
            Grid::from_bits(1 << 16, 1 << 15, &[], None),
            "row_count: found 65536 x 32768 cells, over the limit of 2147483645",
        ),
        (text(" "), "text: found no cells"),
        (text("[]"), "text: found no cells"),
        (text("[[]]"), "text: found no cells"),
        (text("01/0"), "text: found 1 cells in row 1, expected 2"),
        (text("01\n\n01"), "text: found 0 cells in row 1"),
        (text("0 1"), "text: found ' ' at row 0, column 1"),
        (text("0\u{1b}"), "text: found '\\u{1b}' at row 0, column 1"),
        (text("[[0,10]]"), "text: found '10' at row 0, column 1, expected 0 or 1"),
        (text("[[0,true]]"), "text: found 'true' at row 0, column 1"),
        (text("[[0,1]"), "text: found the end of the text at row 1, column 0"),
    ];
    for (result, expected) in cases {
        let message = result.unwrap_err().to_string();
        assert!(message.starts_with(expected), "{message:?} should start with {expected:?}");
    }
}

#[test]
fn an_end_outside_the_grid_is_an_error() {
    let grid: Grid = "00000/00000".parse().unwrap();
    let error = Solver::new().solve(&grid, Query::new().goal(Position::new(4, 1))).unwrap_err();
    assert_eq!(
        error.to_string(),
        "goal: found row 4, column 1, expected a row below 2 and a column below 5 \
         (the row comes first: it is y, and the column is x)"
    );
}
