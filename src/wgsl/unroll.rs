//! Unrolls the kernels' short loops, so that their arrays stay in registers on every driver.

use super::emit;
use crate::tokens::Tokens;

/// Writes out each `for (var i = 0; i < NAME; i++) { … }` whose bound is one of the constants.
/// Such a loop holds no `break` or `continue`.
pub(super) fn unroll(mut text: &str, constants: &[(&str, i64)], out: &mut String) {
    let mut tokens = Tokens::new(text);
    while let Some((start, token)) = tokens.next() {
        if token != "for" {
            continue;
        }
        let header: Vec<_> = tokens.by_ref().take(15).collect();
        let (counter, bound, (open, _)) = (header[2].1, header[8].1, header[14]);
        let Some(&(_, count)) = constants.iter().find(|(name, _)| name.eq_ignore_ascii_case(bound)) else { continue };
        let mut depth = 1;
        let close = tokens.find(|&(_, token)| {
            depth += i32::from(token == "{") - i32::from(token == "}");
            depth == 0
        });
        let end = close.map_or(text.len(), |(at, _)| at + 1);
        *out += &text[..start];
        for index in 0..count {
            emit!(*out, "{{\nlet {counter} = {index};");
            unroll(&text[open + 1..end], constants, out);
            out.push('\n');
        }
        text = &text[end..];
        tokens = Tokens::new(text);
    }
    *out += text;
}

#[test]
fn unrolls_nested_loops_with_known_bounds_only() {
    let text =
        "a; for (var i = 0; i < N; i++) { for (var j = 0; j < M; j++) { f(); } } for (var k = 0; k < x; k++) { g(); }";
    let mut out = String::new();
    unroll(text, &[("N", 2), ("M", 1)], &mut out);
    let body = "{\nlet j = 0;\n f(); }\n }\n";
    assert_eq!(
        out,
        format!("a; {{\nlet i = 0;\n {body}{{\nlet i = 1;\n {body} for (var k = 0; k < x; k++) {{ g(); }}")
    );
}
