//! The legend, the file readers, and what `batch` reads.

use std::io::Cursor;

use indicatif::ProgressBar;
use serde_json::Value;

use super::batch::chunk::Run;
use super::batch::earlier::Earlier;
use super::batch::entry::Defaults;
use super::batch::source::Source;
use super::engine::Engine;
use super::read::{Binary, Input, Labels, LayerRules, Legend, NoData, Pixels, ProblemInput, Rules, Scale, read};
use crate::client::Client;
use crate::query::Query;
use crate::question::Question;

const MAX_CELLS: usize = 5000;

/// A file gives a grid within the limit, or an error. All that is said of it is short and plain.
pub fn file(bytes: &[u8]) {
    let legend = |text: &str| Scale::Legend(text.parse::<Legend>().unwrap().into());
    let cut = Binary { threshold: Some(128.0), invert: true, is_always_cut: false };
    let readings = [
        (Scale::Binary(Binary::default()), None),
        (Scale::Binary(cut), None),
        (Scale::Damage, None),
        (Scale::Damage, Some(Labels::Both)),
        (legend("0=start,1..=goal,nan=wall,#ff0000=3,else=9"), None),
        (legend("S=start,G=goal,space=0,comma=skip,else=1"), None),
    ];
    for (scale, labels) in readings {
        let mut rules = rules(scale, labels);
        rules.grid.pixels = labels.map(|_| Pixels::Stored);
        check_file(bytes, &rules);
    }
}

/// The first line is a legend, and the rest a file to read by it.
pub fn legend(bytes: &[u8]) {
    let (first, file) = bytes.split_at(bytes.iter().position(|&byte| byte == b'\n').unwrap_or(bytes.len()));
    match String::from_utf8_lossy(first).parse::<Legend>() {
        Ok(legend) => check_file(file.get(1..).unwrap_or_default(), &rules(Scale::Legend(legend.into()), None)),
        Err(error) => assert_plain(&error),
    }
}

/// Input is refused, or each problem gets one line of JSON, in a file that resumes as finished.
pub fn batch(bytes: &[u8]) {
    let Ok(output) = run_batch(bytes, b"").inspect_err(|error| assert_plain(&format!("{error:#}"))) else { return };
    for line in output.split_terminator('\n') {
        serde_json::from_str::<serde::de::IgnoredAny>(line).unwrap();
    }
    assert_eq!(run_batch(bytes, output.as_bytes()).unwrap(), "");
}

/// An earlier output is refused, or it is completed to the answers of an unbroken run.
pub fn resume(earlier: &[u8]) {
    const INPUT: &[u8] =
        b"{\"id\":\"a\",\"grid\":\"01/00\",\"health\":1}\n{\"grid\":\"0#0\"}\n?\n{\"id\":[7],\"grid\":\"11\"}";
    let Ok(rest) = run_batch(INPUT, earlier).inspect_err(|error| assert_plain(&format!("{error:#}"))) else { return };
    let whole = earlier.split_inclusive(|&byte| byte == b'\n').filter(|line| line.ends_with(b"\n"));
    let least = |line| serde_json::from_slice::<Value>(line).unwrap_or_default()["min_health"].as_u64();
    let found: Vec<_> = whole.chain(rest.lines().map(str::as_bytes)).map(least).collect();
    assert_eq!(found, [Some(1), None, None, Some(3)]);
}

fn rules(scale: Scale, labels: Option<Labels>) -> LayerRules {
    let grid =
        Rules { scale, labels, pixels: None, max_cells: MAX_CELLS, is_walls: false, no_data: Some(NoData::Wall) };
    LayerRules {
        walls: Rules { scale: Scale::Binary(Binary::default()), is_walls: true, ..grid },
        grid,
        is_fewest_steps: false,
    }
}

fn input(bytes: &[u8]) -> anyhow::Result<Input> {
    Input::new("input", None, Box::new(Cursor::new(bytes.to_vec())))
}

fn check_file(bytes: &[u8], rules: &LayerRules) {
    match input(bytes).and_then(|input| read(input, rules)) {
        Ok(given) => {
            given.notes.iter().for_each(|note| assert_plain(note));
            let grid = given.grid.or(given.walls).expect("there is a layer").grid;
            assert!((1..=MAX_CELLS).contains(&(grid.rows() * grid.columns())));
        }
        Err(error) => assert_plain(&format!("{error:#}")),
    }
}

/// What a run adds to the `earlier` output.
fn run_batch(bytes: &[u8], earlier: &[u8]) -> anyhow::Result<String> {
    let rules = rules(Scale::Binary(Binary { threshold: Some(1.0), ..Binary::default() }), None);
    let mut source = Source::open(input(bytes)?, &mut None, &rules, &ProgressBar::hidden())?;
    let defaults = Defaults::new(Question::new(Query::new().with_path(), None), ProblemInput::default(), rules)?;
    let run = Run::new(Engine::of(Client::local(), None)?, defaults, source.has_bools());
    let (mut earlier, mut output) = (Earlier::of(Cursor::new(earlier.to_vec()), std::iter::empty())?, String::new());
    loop {
        let items = source.next_chunk(3)?;
        if items.is_empty() {
            return earlier.expect_end().map(|()| output);
        }
        let earlier_lines = earlier.next_lines(items.len(), usize::MAX)?;
        let answered = run.answer(items, &earlier_lines);
        answered.end?;
        output += &answered.lines;
    }
}

fn assert_plain(message: &str) {
    assert!(message.len() < 1000 && !message.contains(char::is_control), "{message:?}");
}
