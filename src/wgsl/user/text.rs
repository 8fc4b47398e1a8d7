//! A user's kernel with each name in its text resolved.

use super::{KernelSpec, Role, parameter_name, stem};
use crate::error::{Result, ensure};
use crate::texel::Texel;
use crate::tokens::{Tokens, check_nesting};
use crate::wgsl::names::{Names, Scope};
use crate::wgsl::quote::{Quote, user_name};
use crate::wgsl::{Component, Writer};

/// What the body of the general form may name, with its type.
pub(super) const BUILT_INS: [(&str, &str); 5] = [
    ("global_id", "vec3u"),
    ("local_id", "vec3u"),
    ("local_index", "u32"),
    ("workgroup_id", "vec3u"),
    ("num_workgroups", "vec3u"),
];

/// The pieces of any argument, beside its components.
const PIECES: [&str; 7] = ["load", "load_at", "get", "size", "position", "ptr", "img2d"];

pub(super) struct Resolved {
    text: String,
    /// Where a name starts and ends, and the writer's name for it.
    names: Vec<(usize, usize, String)>,
}

impl Resolved {
    /// Asks for the pieces that it names.
    pub fn quote(&self, writer: &mut Writer) -> Quote {
        let mut replacements = Vec::new();
        for (start, end, name) in &self.names {
            replacements.push((*start, &self.text[*start..*end], writer.ask(name).unwrap_or_else(|| name.clone())));
        }
        Quote::new(&self.text, replacements)
    }
}

pub(crate) struct UserText {
    pub spec: KernelSpec,
    pub(super) header: Resolved,
    pub(super) body: Resolved,
    /// The header's `var<private>`s.
    pub(super) privates: Vec<String>,
    /// For each argument, the format of its `img2d`, if that is named.
    pub texels: Vec<Option<Texel>>,
    /// Each piece that is named, after its argument's number. An empty one is the elementwise form's variable.
    pieces: Vec<(usize, String)>,
}

struct Resolver<'a> {
    spec: &'a KernelSpec,
    globals: &'a [&'a str],
    pieces: Vec<(usize, String)>,
}

impl UserText {
    pub fn new(spec: KernelSpec) -> Result<UserText> {
        spec.check()?;
        check_nesting(&spec.header)?;
        check_nesting(&spec.body)?;
        let in_header = Names::in_header(&spec.header);
        for (name, _) in &spec.params {
            let is_free = !in_header.globals.contains(&name.as_str());
            ensure!(is_free, InvalidArgument, "the name '{name}' is used twice: by a parameter, and in the header");
        }
        let mut resolver = Resolver { spec: &spec, globals: &in_header.globals, pieces: Vec::new() };
        let header = resolver.resolve(&spec.header, &in_header, false);
        let body = resolver.resolve(&spec.body, &Names::in_function(&spec.body), true);
        let (privates, pieces) = (in_header.privates.iter().map(|name| user_name(name)).collect(), resolver.pieces);

        let mut text = UserText { spec, header, body, privates, texels: Vec::new(), pieces };
        for (index, declared) in text.spec.tensors.iter().enumerate() {
            let by_coordinates = text.names(index, &["load_at", "store_at"]);
            let name = &declared.name;
            ensure!(
                declared.shape.is_some() || !by_coordinates,
                InvalidArgument,
                "{name} needs a declared shape to be reached by coordinates"
            );
            text.texels.push(text.names(index, &["img2d"]).then(|| declared.texel()).transpose()?);
        }
        Ok(text)
    }

    fn pieces_of(&self, argument: usize) -> impl Iterator<Item = &str> {
        self.pieces.iter().filter(move |piece| piece.0 == argument).map(|piece| piece.1.as_str())
    }

    /// Whether the text names any of these pieces of an argument.
    pub fn names(&self, argument: usize, pieces: &[&str]) -> bool {
        self.pieces_of(argument).any(|piece| pieces.contains(&piece))
    }

    /// Whether the body names the argument itself, which the elementwise form then loads or stores for it.
    pub fn is_variable(&self, argument: usize) -> bool {
        self.names(argument, &[""])
    }

    pub fn is_only_a_variable(&self, argument: usize) -> bool {
        self.is_variable(argument) && self.pieces_of(argument).all(str::is_empty)
    }

    /// Whether the body is a pure function of its inputs that always ends. A tuned kernel also runs it on elements
    /// past the edges, and throws those away.
    pub fn is_a_function(&self) -> bool {
        const IMPURE: [&str; 8] = ["loop", "while", "for", "workgroup", "override", "enable", "requires", "diagnostic"];
        let has = |text: &str, words: &[&str]| {
            Tokens::new(text).any(|(_, token)| words.contains(&token) || token.ends_with("Barrier"))
        };
        let is_pure =
            !has(&self.spec.header, &IMPURE) && !has(&self.spec.body, &IMPURE) && !has(&self.spec.body, &["return"]);
        is_pure && self.spec.workgroup_size.is_none() && self.pieces.iter().all(|piece| piece.1.is_empty())
    }

    pub fn names_index(&self) -> bool {
        self.body.names.iter().any(|(_, _, name)| *name == user_name("index"))
    }

    /// Whether the text works out positions in the argument's buffer by itself.
    pub fn needs_layout(&self, argument: usize) -> bool {
        let is_layout = |piece| matches!(Component::named(piece), Some(Component::Stride(_) | Component::Offset));
        self.pieces_of(argument).any(|piece| piece == "ptr" || is_layout(piece))
    }
}

impl Resolver<'_> {
    fn resolve(&mut self, text: &str, names: &Names, is_body: bool) -> Resolved {
        let renamed = names.uses.iter().filter_map(|&(at, name, scope)| {
            let own = if scope == Scope::Declared { user_name(name) } else { self.outer_name(name, is_body)? };
            Some((at, at + name.len(), own))
        });
        Resolved { text: text.into(), names: renamed.collect() }
    }

    /// The innermost meaning wins: a parameter, the body's own variables, the header's names, and then a piece.
    fn outer_name(&mut self, name: &str, is_body: bool) -> Option<String> {
        if self.spec.params.iter().any(|(known, _)| known == name) {
            return Some(parameter_name(name));
        }
        if is_body && self.is_given_to_body(name) || self.globals.contains(&name) {
            return Some(user_name(name));
        }
        self.spec.tensors.iter().enumerate().find_map(|(index, declared)| {
            let piece = name.strip_prefix(&declared.name)?.strip_prefix('_')?;
            let is_store = declared.role == Role::Output && matches!(piece, "store" | "store_at");
            (is_store || PIECES.contains(&piece) || Component::named(piece).is_some()).then(|| {
                self.pieces.push((index, piece.into()));
                format!("{}_{piece}", stem(index, declared))
            })
        })
    }

    fn is_given_to_body(&mut self, name: &str) -> bool {
        if self.spec.workgroup_size.is_some() {
            return BUILT_INS.iter().any(|built_in| built_in.0 == name);
        }
        let argument = self.spec.tensors.iter().position(|declared| declared.name == name);
        self.pieces.extend(argument.map(|index| (index, String::new())));
        argument.is_some() || name == "index"
    }
}
