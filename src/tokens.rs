//! Just enough of WGSL's lexical rules to find the names in a text.

use crate::error::{Result, ensure};

/// Yields each word, and each other character that is not blank, with its offset. Comments are skipped.
pub(crate) struct Tokens<'a> {
    text: &'a str,
    at: usize,
    /// The number of block comments that the text has left open.
    open_comments: u32,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Self {
        Tokens { text, at: 0, open_comments: 0 }
    }
}

fn is_line_break(letter: char) -> bool {
    matches!(letter, '\n'..='\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

fn is_blank(letter: char) -> bool {
    matches!(letter, ' ' | '\t' | '\u{200e}' | '\u{200f}') || is_line_break(letter)
}

pub(crate) fn is_word_letter(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_' || !letter.is_ascii() && !is_blank(letter)
}

pub(crate) fn is_name(token: &str) -> bool {
    token.starts_with(|first: char| is_word_letter(first) && !first.is_ascii_digit())
}

impl<'a> Iterator for Tokens<'a> {
    type Item = (usize, &'a str);

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let (start, rest) = (self.at, &self.text[self.at..]);
            let first = rest.chars().next()?;
            match rest.as_bytes() {
                [b'/', b'*', ..] => (self.at, self.open_comments) = (start + 2, self.open_comments + 1),
                [b'*', b'/', ..] if self.open_comments > 0 => {
                    (self.at, self.open_comments) = (start + 2, self.open_comments - 1);
                }
                _ if self.open_comments > 0 || is_blank(first) => self.at += first.len_utf8(),
                [b'/', b'/', ..] => self.at += rest.find(is_line_break).unwrap_or(rest.len()),
                _ => {
                    self.at += rest.find(|letter| !is_word_letter(letter)).unwrap_or(rest.len()).max(1);
                    return Some((start, &self.text[start..self.at]));
                }
            }
        }
    }
}

/// Refuses a name that WGSL would not take, or that is among `taken`.
pub(crate) fn check_identifier(name: &str, taken: &[&str]) -> Result<()> {
    const KEYWORDS: &str = "_ alias break case const continue continuing default discard else enable false fn for if let loop override return struct switch true var while";
    let well_formed = name.is_ascii()
        && name.chars().all(is_word_letter)
        && !matches!(name.as_bytes(), [] | [b'0'..=b'9', ..] | [b'_', b'_', ..])
        && !KEYWORDS.split(' ').any(|keyword| keyword == name);
    ensure!(well_formed, InvalidArgument, "'{name}' is not a WGSL identifier");
    ensure!(!taken.contains(&name), InvalidArgument, "the name '{name}' is used twice");
    Ok(())
}

/// Refuses text whose brackets or comments would run into the generated code around it.
pub(crate) fn check_nesting(text: &str) -> Result<()> {
    let mut tokens = Tokens::new(text);
    let mut open: Vec<usize> = Vec::new();
    let mut stray = None;
    for (at, token) in &mut tokens {
        let opener = match token {
            "(" | "[" | "{" => {
                open.push(at);
                continue;
            }
            ")" => b'(',
            "]" => b'[',
            "}" => b'{',
            _ => continue,
        };
        if open.pop().is_none_or(|start| text.as_bytes()[start] != opener) {
            stray = Some(at);
            break;
        }
    }
    let unclosed_comment = (tokens.open_comments > 0).then_some(text.len());
    match stray.or(unclosed_comment).or(open.pop()) {
        Some(at) => Err(mistake(text, at, "unmatched bracket or comment")),
        None => Ok(()),
    }
}

/// The error for a mistake at a byte offset of the user's own text.
pub(crate) fn mistake(text: &str, at: usize, problem: &str) -> crate::error::Error {
    let (mut line, mut start) = (1usize, 0);
    let mut quoted = "";
    for candidate in text.split('\n') {
        quoted = candidate;
        if at <= start + candidate.len() {
            break;
        }
        (line, start) = (line + 1, start + candidate.len() + 1);
    }
    let column = quoted.char_indices().take_while(|(offset, _)| start + offset < at).count() + 1;
    crate::error::error!(Shader, "WGSL line {line}, column {column}: {problem}\n{quoted}")
}
