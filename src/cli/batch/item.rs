//! One problem of the input, not yet parsed.

use crate::cli::read::stack::Packed;

pub struct Item {
    /// Counts from 1, blank lines included.
    pub line: usize,
    pub content: Content,
}

pub enum Content {
    Json(Vec<u8>),
    /// A grid of a stack, and its walls.
    Layers(Box<(Packed, Option<Packed>)>),
    /// A line that was not kept.
    Fault(String),
}

impl Item {
    pub fn bytes(&self) -> usize {
        match &self.content {
            Content::Json(text) => text.len(),
            Content::Layers(layers) => layers.0.bytes() + layers.1.as_ref().map_or(0, Packed::bytes),
            Content::Fault(_) => 0,
        }
    }
}
