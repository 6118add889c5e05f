//! What a reader passed over or had to guess, for the user to hear of.

use crate::text::tell;

const MAX_NOTES: usize = 20;

pub struct Note {
    /// Only the first note on a topic is given.
    pub topic: String,
    pub text: String,
}

#[derive(Default)]
pub struct Notes {
    pub kept: Vec<Note>,
    dropped: usize,
}

impl Notes {
    pub fn push(&mut self, text: String) {
        self.push_on(&text.to_lowercase(), text);
    }

    pub fn push_on(&mut self, topic: &str, text: String) {
        if self.kept.iter().any(|note| note.topic == topic) {
            return;
        }
        if self.kept.len() < MAX_NOTES {
            self.kept.push(Note { topic: topic.into(), text });
        } else {
            self.dropped += 1;
        }
    }

    pub fn tell(&self, file: &str) {
        for note in &self.kept {
            tell(format_args!("note: {file}: {}", note.text));
        }
        if self.dropped > 0 {
            tell(format_args!("note: {file}: and {} more like these", self.dropped));
        }
    }
}

impl Extend<String> for Notes {
    fn extend<T: IntoIterator<Item = String>>(&mut self, texts: T) {
        texts.into_iter().for_each(|text| self.push(text));
    }
}
