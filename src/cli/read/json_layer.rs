//! A layer as one JSON value: an array of rows, or a string.

use anyhow::{anyhow, bail, ensure};

use super::layer::{Layer, LayerBuilder};
use super::notes::Notes;
use super::rules::Rules;
use super::{brackets, characters, suggestion};
use crate::grid::GridErrorKind;
use crate::text::quoted;

/// `line` is moved on to the fault.
pub fn read(value: &str, line: &mut usize, rules: &Rules, notes: &mut Notes) -> anyhow::Result<Layer> {
    let layer = match value.bytes().next() {
        Some(b'"') => read_string(&serde_json::from_str::<String>(value)?, rules, notes),
        Some(b'[') => read_array(value, line, rules, notes),
        _ => bail!("found {}, expected an array of rows, an array of digit strings, or text", quoted(value)),
    };
    layer.map_err(|error| suggestion::added_to(error, suggestion::for_json(value, rules)))
}

fn read_array(value: &str, line: &mut usize, rules: &Rules, notes: &mut Notes) -> anyhow::Result<Layer> {
    // Only what the strict reader refuses needs the lenient one.
    if let Some(Ok(layer)) = Layer::read_strictly(value, rules, notes) {
        return Ok(layer);
    }
    let mut rest = value.as_bytes();
    let layer = brackets::read_array(&mut rest, line, rules, notes)?;
    ensure!(rest.is_empty(), "found {} after the array", quoted(&String::from_utf8_lossy(rest)));
    Ok(layer)
}

fn read_string(text: &str, rules: &Rules, notes: &mut Notes) -> anyhow::Result<Layer> {
    match Layer::read_strictly(text, rules, notes) {
        Some(Ok(layer)) => Ok(layer),
        Some(Err(error)) => {
            // The library names the wire's fields, which are flags here.
            let message = error.to_string();
            let cause = message.split_once(": ").map_or(&*message, |(_field, cause)| cause);
            let advice = match error.kind() {
                GridErrorKind::TooLarge => " (raise --max-cells)",
                GridErrorKind::BadText if rules.threshold().is_some() => " (--threshold reads arrays, not strings)",
                _ => "",
            };
            let flag = if rules.legend_caveat().is_empty() { "--damage" } else { "an array and --threshold" };
            Err(anyhow!("{}{advice}", cause.replace("damage_text", flag)))
        }
        None if text.starts_with('[') && !rules.legend().is_some_and(|legend| legend.lists('[')) => {
            read_array(text.trim_end(), &mut 0, rules, notes)
        }
        None => {
            let mut layer = LayerBuilder::new(rules);
            characters::push_rows(
                &mut layer,
                text.trim_matches(['\r', '\n']).lines().flat_map(|line| line.split('/')),
            )?;
            layer.finish(notes)
        }
    }
}
