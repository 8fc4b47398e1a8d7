//! Prints the declarations that `main` reaches, indented and wrapped.

use super::Quote;
use crate::tokens::{Tokens, is_name};

/// Opens a line that stands for one of the user's texts, and is followed by its number.
pub(super) const QUOTE_MARK: char = '#';
const LINE_WIDTH: usize = 120;
const INDENT: &str = "    ";

#[derive(Default)]
struct Declaration<'a> {
    /// Empty for the user's header.
    name: &'a str,
    /// Each with its depth.
    lines: Vec<(usize, &'a str)>,
    is_used: bool,
}

/// `replace` may give other code for any name outside the quotes. Each quote learns where it was put.
pub(super) fn print(texts: &[&str], quotes: &mut [Quote], replace: &mut dyn FnMut(&str) -> Option<String>) -> String {
    let mut declarations = Vec::new();
    texts.iter().for_each(|text| split(text, &mut declarations));
    mark_used(&mut declarations, quotes);

    let (mut out, mut was_short) = (String::new(), true);
    for Declaration { lines, .. } in declarations.iter().filter(|declaration| declaration.is_used) {
        if !std::mem::replace(&mut was_short, lines.len() == 1) || !was_short && !out.is_empty() {
            out.push('\n');
        }
        for &(depth, line) in lines {
            match quote_number(line) {
                Some(number) => quotes[number].print(&mut out),
                None => wrap(&with_replacements(line, replace), depth, &mut out),
            }
        }
    }
    out + "\n"
}

fn quote_number(line: &str) -> Option<usize> {
    line.strip_prefix(QUOTE_MARK)?.parse().ok()
}

fn split<'a>(text: &'a str, declarations: &mut Vec<Declaration<'a>>) {
    let (mut open, mut depth) = (Declaration::default(), 0);
    for line in text.lines() {
        let line = line.trim_ascii();
        if line.is_empty() {
            continue;
        }
        if depth == 0 {
            open.name = declared_name(line);
        }
        open.lines.push((depth - usize::from(line.starts_with([')', '}'])), line));
        let count = |brackets: &[u8]| line.bytes().filter(|byte| brackets.contains(byte)).count();
        depth = depth + count(b"({") - count(b")}");
        if depth == 0 && !line.starts_with('@') {
            declarations.push(std::mem::take(&mut open));
        }
    }
}

/// The word after `fn`, `const`, `var<private>` and their like.
fn declared_name(line: &str) -> &str {
    let mut words = Tokens::new(line).map(|(_, token)| token).filter(|token| is_name(token));
    words.nth(if line.starts_with("var<") { 2 } else { 1 }).unwrap_or("")
}

fn mark_used(declarations: &mut [Declaration], quotes: &[Quote]) {
    let mut wanted = vec!["main", ""];
    while let Some(name) = wanted.pop() {
        for found in declarations.iter_mut().filter(|declaration| !declaration.is_used && declaration.name == name) {
            found.is_used = true;
            for &(_, line) in &found.lines {
                wanted.extend(
                    free_names(quote_number(line).map_or(line, |number| &quotes[number].code)).map(|found| found.1),
                );
            }
        }
    }
}

/// The names that are not members, with their offsets.
fn free_names(code: &str) -> impl Iterator<Item = (usize, &str)> {
    Tokens::new(code).filter(|&(at, token)| is_name(token) && !code[..at].ends_with('.'))
}

fn with_replacements(line: &str, replace: &mut dyn FnMut(&str) -> Option<String>) -> String {
    let (mut out, mut copied) = (String::new(), 0);
    for (at, name) in free_names(line) {
        if let Some(code) = replace(name) {
            out.extend([&line[copied..at], &code]);
            copied = at + name.len();
        }
    }
    out + &line[copied..]
}

fn wrap(mut line: &str, depth: usize, out: &mut String) {
    let mut indent = depth;
    while !line.is_empty() {
        let room = LINE_WIDTH.saturating_sub(indent * INDENT.len());
        let fitting = line.get(..room).filter(|_| line.len() > room);
        let end = fitting.and_then(|part| part.rfind(',').map(|comma| comma + 1).or(part.rfind(' ')));
        let (part, rest) = line.split_at(end.unwrap_or(line.len()));
        out.extend([&INDENT.repeat(indent), part, "\n"]);
        (line, indent) = (rest.trim_ascii_start(), depth + 1);
    }
}

#[test]
fn keeps_what_main_reaches_and_indents_it() {
    let text =
        "const A = 1;\nconst B = 2;\nfn unused() {\nlet b = B;\n}\n@compute\nfn main() {\nif (A > x.B) {\nf(k);\n}\n}";
    let printed = print(&[text], &mut [], &mut |name| (name == "k").then(|| "uniforms.k".into()));
    assert_eq!(
        printed,
        "const A = 1;\n\n@compute\nfn main() {\n    if (A > x.B) {\n        f(uniforms.k);\n    }\n}\n\n"
    );
}
