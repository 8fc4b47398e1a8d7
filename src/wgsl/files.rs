//! The files of `shaders/`, built into the crate without their comments and indentation.

/// The code of a file of `shaders/`.
macro_rules! shader {
    ($name:literal) => {{
        const FILE: &str = include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/shaders/", $name, ".wgsl"));
        const LENGTH: usize = $crate::wgsl::files::code_of::<{ FILE.len() }>(FILE).1;
        const CODE: [u8; LENGTH] = $crate::wgsl::files::code_of(FILE).0;
        const { $crate::wgsl::files::as_text(&CODE) }
    }};
}
pub(crate) use shader;

/// The code, in room for `N` bytes, and its length.
pub(crate) const fn code_of<const N: usize>(file: &str) -> ([u8; N], usize) {
    let (mut rest, mut code, mut length) = (file.as_bytes(), [0; N], 0);
    let (mut is_comment, mut is_indent) = (false, true);
    while let [byte, after @ ..] = rest {
        is_comment = *byte != b'\n' && (is_comment || matches!(rest, [b'/', b'/', ..]));
        if !(is_comment || is_indent && byte.is_ascii_whitespace()) {
            (code[length], is_indent) = (*byte, *byte == b'\n');
            length += 1;
        }
        rest = after;
    }
    (code, length)
}

pub(crate) const fn as_text(code: &[u8]) -> &str {
    let Ok(text) = str::from_utf8(code) else { panic!("comments are cut between characters") };
    text
}

#[test]
fn keeps_the_lines_of_code() {
    let (code, length) = code_of::<32>("// why\nfn f() {\n    a / b;// ×2\n\n}\n");
    assert_eq!(as_text(&code[..length]), "fn f() {\na / b;\n}\n");
}
