//! BERT's uncased WordPiece tokenizer.

use std::collections::HashMap;
use std::error::Error;
use std::path::Path;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

const UNKNOWN: i32 = 100;
const START: i32 = 101;
const END: i32 = 102;
/// The most tokens of a sentence that the model was tuned to use.
const MOST_TOKENS: usize = 256;
const LONGEST_WORD: usize = 100;

pub struct Tokenizer(HashMap<String, i32>);

impl Tokenizer {
    /// Reads the vocabulary of a `tokenizer.json`.
    pub fn load(path: &Path) -> Result<Self, Box<dyn Error>> {
        let mut file: serde_json::Value = serde_json::from_slice(&std::fs::read(path)?)?;
        let vocabulary = file.pointer_mut("/model/vocab").ok_or("it has no vocabulary")?;
        Ok(Self(serde_json::from_value(vocabulary.take())?))
    }

    pub fn encode(&self, text: &str) -> Vec<i32> {
        let mut spaced = String::new();
        for letter in text.to_lowercase().nfd().filter(|&letter| !is_combining_mark(letter)) {
            // Punctuation and ideographs are words of their own.
            let alone = !letter.is_alphanumeric() || ('\u{3400}'..='\u{9fff}').contains(&letter);
            spaced.extend(if alone { vec![' ', letter, ' '] } else { vec![letter] });
        }
        let pieces = spaced.split_whitespace().flat_map(|word| self.pieces(word).unwrap_or(vec![UNKNOWN]));
        [START].into_iter().chain(pieces.take(MOST_TOKENS - 2)).chain([END]).collect()
    }

    /// The longest known piece each time.
    fn pieces(&self, word: &str) -> Option<Vec<i32>> {
        let (mut rest, mut ids) =
            (Some(word).filter(|word| word.chars().count() <= LONGEST_WORD)?, Vec::new());
        while !rest.is_empty() {
            let prefix = if ids.is_empty() { "" } else { "##" };
            let known = |end: usize| Some((end, *self.0.get(&[prefix, rest.get(..end)?].concat())?));
            let (end, id) = (1..=rest.len()).rev().find_map(known)?;
            ids.push(id);
            rest = &rest[end..];
        }
        Some(ids)
    }
}
