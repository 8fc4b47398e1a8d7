//! A user's text inside a program, and the way back from a place in one to a place in the other.

use super::numbers::user_type;
use crate::dtype::DType;
use crate::error::Error;
use crate::tokens::{is_word_letter, mistake};

/// Opens every name that a user declares, which keeps it apart from the writer's names and from WGSL's.
const USER_PREFIX: &str = "user_";

pub(super) fn user_name(name: &str) -> String {
    format!("{USER_PREFIX}{name}")
}

pub(super) struct Quote {
    text: String,
    /// The text with its names replaced.
    pub code: String,
    /// Offsets in the code and in the text, from which the two run side by side.
    anchors: Vec<(usize, usize)>,
    /// Where the code stands in the program, if it does.
    pub start: Option<usize>,
    /// The dtype that a transform's expression must give.
    pub result: Option<DType>,
}

impl Quote {
    /// Each replacement is a name's offset, the name, and its code. They come in order.
    pub fn new(text: &str, replacements: Vec<(usize, &str, String)>) -> Quote {
        let (mut code, mut anchors, mut copied) = (String::new(), vec![(0, 0)], 0);
        for (at, name, replacement) in replacements {
            code += &text[copied..at];
            anchors.push((code.len(), at));
            code += &replacement;
            copied = at + name.len();
            // A compiler points at the start of a name, or at its member, or after it.
            anchors.extend([(code.len() - name.len().min(replacement.len()), at), (code.len(), copied)]);
        }
        Quote { text: text.into(), code: code + &text[copied..], anchors, start: None, result: None }
    }

    pub fn print(&mut self, out: &mut String) {
        self.start = Some(out.len());
        out.extend([&self.code, "\n"]);
    }

    pub fn distance_to(&self, offset: usize) -> usize {
        let start = self.start.unwrap_or(0);
        start.saturating_sub(offset) + offset.saturating_sub(start + self.code.len())
    }

    /// The error for a compiler's message about a byte offset of the program.
    pub fn blame(&self, offset: usize, message: &str) -> Error {
        let offset = offset.saturating_sub(self.start.unwrap_or(0));
        let next = self.anchors.partition_point(|anchor| anchor.0 <= offset);
        let (in_code, in_text) = self.anchors[next - 1];
        let limit = self.anchors.get(next).map_or(self.text.len(), |anchor| anchor.1);
        let words = message.split_inclusive(|letter| !is_word_letter(letter));
        let mut message: String = words.map(|word| word.strip_prefix(USER_PREFIX).unwrap_or(word)).collect();
        // Tint blames the `return` around the expression, and naga the whole function. The user wrote neither.
        if let Some(dtype) =
            self.result.filter(|_| message.contains("return statement") || message.contains("Function ["))
        {
            message = format!(
                "the expression's types must agree, and give {} for a {dtype} result; convert a value, or give transform another dtype, such as 'bool' for a comparison ({message})",
                user_type(dtype)
            );
        }
        mistake(&self.text, limit.min(in_text + offset - in_code), &message)
    }
}
