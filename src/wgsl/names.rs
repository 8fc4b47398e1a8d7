//! Follows WGSL's scopes through a user's text, to tell what each name refers to.

use crate::tokens::{Tokens, is_name};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Scope {
    /// Declared by the text: inside a function, or in this very place.
    Declared,
    /// Declared at the top of a module, or by nobody.
    Outer,
}

/// The names in a text. Members, attributes and directives are not among them.
#[derive(Default)]
pub(super) struct Names<'a> {
    pub uses: Vec<(usize, &'a str, Scope)>,
    /// What a header declares at its top level.
    pub globals: Vec<&'a str>,
    /// Those of them that are `var<private>`.
    pub privates: Vec<&'a str>,
}

#[derive(Default)]
struct Block<'a> {
    names: Vec<&'a str>,
    /// It holds a function's parameters or a loop's counter, and ends with the braces that follow.
    is_prelude: bool,
    is_struct: bool,
}

struct Scanner<'a> {
    tokens: std::iter::Peekable<Tokens<'a>>,
    blocks: Vec<Block<'a>>,
    /// Declared, but in scope only after the statement or the parameters.
    coming: Vec<&'a str>,
    in_signature: bool,
    previous: [&'a str; 2],
    found: Names<'a>,
}

impl<'a> Names<'a> {
    pub fn in_header(text: &'a str) -> Names<'a> {
        Scanner::scan(text, Vec::new())
    }

    /// In statements, or in an expression.
    pub fn in_function(text: &'a str) -> Names<'a> {
        Scanner::scan(text, vec![Block::default()])
    }
}

impl<'a> Scanner<'a> {
    fn scan(text: &'a str, blocks: Vec<Block<'a>>) -> Names<'a> {
        let tokens = Tokens::new(text).peekable();
        let (coming, previous, found) = Default::default();
        let mut scanner = Scanner { tokens, blocks, coming, in_signature: false, previous, found };
        while let Some((at, token)) = scanner.tokens.next() {
            scanner.step(at, token);
            scanner.previous = [scanner.previous[1], token];
        }
        scanner.found
    }

    fn step(&mut self, at: usize, token: &'a str) {
        match token {
            "." => drop(self.tokens.next_if(|next| is_name(next.1))),
            "@" => {
                if let Some((_, "builtin" | "interpolate" | "diagnostic")) = self.tokens.next() {
                    self.skip_past(")");
                }
            }
            "enable" | "requires" | "diagnostic" if self.blocks.is_empty() && self.found.uses.is_empty() => {
                self.skip_past(";")
            }
            "let" | "var" | "const" | "override" | "alias" | "fn" | "struct" => self.declare(token),
            "function" | "private" | "workgroup" | "uniform" | "storage" if self.previous == ["ptr", "<"] => {}
            "for" => self.blocks.push(Block { is_prelude: true, ..Block::default() }),
            ";" => self.enter_scope(),
            "{" => {
                self.enter_scope();
                self.in_signature = false;
                self.blocks.push(Block::default());
            }
            "}" => {
                self.blocks.pop();
                self.blocks.pop_if(|block| block.is_prelude);
            }
            _ if is_name(token) => self.name(at, token),
            _ => {}
        }
    }

    fn takes(&mut self, wanted: &str) -> bool {
        self.tokens.next_if(|next| next.1 == wanted).is_some()
    }

    fn skip_past(&mut self, end: &str) {
        self.tokens.find(|token| token.1 == end);
    }

    fn enter_scope(&mut self) {
        if let Some(block) = self.blocks.last_mut() {
            block.names.append(&mut self.coming);
        }
    }

    fn declare(&mut self, keyword: &str) {
        let has_space = keyword == "var" && self.takes("<");
        let is_private = has_space && self.takes("private");
        if has_space {
            self.skip_past(">");
        }
        let Some((at, name)) = self.tokens.next_if(|next| is_name(next.1)) else { return };
        self.found.uses.push((at, name, Scope::Declared));
        if !self.blocks.is_empty() {
            return self.coming.push(name);
        }
        self.found.globals.push(name);
        self.found.privates.extend(is_private.then_some(name));
        if let "fn" | "struct" = keyword {
            self.in_signature = keyword == "fn";
            self.blocks.push(Block { is_prelude: true, is_struct: keyword == "struct", ..Block::default() });
        }
    }

    fn name(&mut self, at: usize, name: &'a str) {
        let has_type = self.tokens.peek().is_some_and(|next| next.1 == ":");
        if has_type && self.blocks.first().is_some_and(|block| block.is_struct) {
            return;
        }
        let is_parameter = has_type && self.in_signature;
        self.coming.extend(is_parameter.then_some(name));
        let is_declared = is_parameter || self.blocks.iter().any(|block| block.names.contains(&name));
        self.found.uses.push((at, name, if is_declared { Scope::Declared } else { Scope::Outer }));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The text with each `k` as `D` if it is declared, as `O` if it is outer, and left if it is no name.
    fn marked(text: &str, names: Names) -> String {
        let mut out = text.to_string();
        for (at, _, scope) in names.uses.into_iter().filter(|name| name.1 == "k") {
            out.replace_range(at..=at, if scope == Scope::Declared { "D" } else { "O" });
        }
        out
    }

    #[test]
    fn names_scope_as_wgsl_says() {
        for expected in [
            "O; { let D = O * 2; D.k; } O;",
            "for (var D = O; D < 2; D++) { D; } O;",
            "loop { var D: i32; continuing { break if D > 1; } } O;",
            "switch O { case O: { O; } default { } } // k\u{2028}O /* k /* k */ k */ O",
        ] {
            let text = expected.replace(['D', 'O'], "k");
            assert_eq!(marked(&text, Names::in_function(&text)), expected);
        }
        for expected in [
            "enable k; struct S { @align(O) k: array<f32, O>, } fn f(D: f32) -> f32 { return D; } fn g() { O; }",
            "fn f(@builtin(k) a: u32, b: ptr<function, O>) { O; } var<private> D: i32; fn g() { O = 1; }",
        ] {
            let text = expected.replace(['D', 'O'], "k");
            assert_eq!(marked(&text, Names::in_header(&text)), expected);
        }
    }

    #[test]
    fn a_header_lists_its_globals() {
        let names = Names::in_header("const a = 1; var<private> b = 2; var<workgroup> c: u32; fn d() { var e = 1; }");
        assert_eq!((names.globals, names.privates), (vec!["a", "b", "c", "d"], vec!["b"]));
    }
}
