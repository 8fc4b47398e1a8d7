//! A user's WGSL as one term of a source: a transform's expression, or an elementwise kernel's body.

use super::names::{Names, Scope};
use super::numbers::{from_user, to_user, user_type};
use super::quote::{Quote, user_name};
use super::{Writer, emit, list};
use crate::dtype::DType;
use crate::source::{NodeId, Term};

/// The function that a term calls, and its named inputs among the other terms.
pub(super) struct Call<'a> {
    pub name: &'a str,
    pub dtype: DType,
    pub inputs: &'a [(String, NodeId)],
    pub terms: &'a [Term],
}

impl Call<'_> {
    fn declared(&self, k: usize) -> String {
        format!("{}: {}", user_name(&self.inputs[k].0), user_type(self.terms[self.inputs[k].1].dtype))
    }

    fn code(&self) -> String {
        let passed = list(self.inputs.len(), &mut |k| {
            to_user(self.terms[self.inputs[k].1].dtype, &format!("n{}", self.inputs[k].1))
        });
        from_user(self.dtype, &format!("{}({passed})", self.name))
    }
}

/// The text with the user's own names, and the `given` ones, kept apart from ours.
fn quote(text: &str, names: &Names, given: &[&str]) -> Quote {
    let own = names.uses.iter().filter(|(_, word, scope)| *scope == Scope::Declared || given.contains(word));
    Quote::new(text, own.map(|&(at, word, _)| (at, word, user_name(word))).collect())
}

impl Writer {
    pub(super) fn transform_code(&mut self, call: &Call, expression: &str) -> String {
        let declared = list(call.inputs.len(), &mut |k| call.declared(k));
        emit!(self.code, "fn {}({declared}) -> {} {{\nreturn (", call.name, user_type(call.dtype));
        let given: Vec<&str> = call.inputs.iter().map(|input| input.0.as_str()).collect();
        let mut quoted = quote(expression, &Names::in_function(expression), &given);
        quoted.result = Some(call.dtype);
        self.add_quote(quoted);
        emit!(self.code, ");\n}}");
        call.code()
    }

    /// The last `params` inputs become private variables, so that the header's functions see them.
    pub(super) fn statements_code(
        &mut self,
        call: &Call,
        [header, body]: [&str; 2],
        params: usize,
        output: &str,
    ) -> String {
        let (count, in_header) = (call.inputs.len(), Names::in_header(header));
        let names: Vec<&str> = call.inputs.iter().map(|input| input.0.as_str()).collect();
        self.add_quote(quote(header, &in_header, &[&in_header.globals, &names[count - params..]].concat()));
        (count - params..count).for_each(|k| emit!(self.code, "var<private> {};", call.declared(k)));

        let (name, result) = (call.name, user_type(call.dtype));
        emit!(self.code, "fn {name}_body({}) -> {result} {{", list(count - params, &mut |k| call.declared(k)));
        emit!(self.code, "var {}: {result};\n{{", user_name(output));
        self.add_quote(quote(body, &Names::in_function(body), &[&in_header.globals[..], &names, &[output]].concat()));
        emit!(self.code, "}}\nreturn {};\n}}", user_name(output));

        let typed = |k: usize| format!("given{k}: {}", user_type(call.terms[call.inputs[k].1].dtype));
        emit!(self.code, "fn {name}({}) -> {result} {{", list(count, &mut |k| typed(k)));
        (count - params..count).for_each(|k| emit!(self.code, "{} = given{k};", user_name(names[k])));
        // Each element starts as a thread of its own would.
        let privates = || in_header.privates.iter().map(|private| user_name(private));
        privates().for_each(|private| emit!(self.code, "let initial_{private} = {private};"));
        emit!(self.code, "let result = {name}_body({});", list(count - params, &mut |k| format!("given{k}")));
        privates().for_each(|private| emit!(self.code, "{private} = initial_{private};"));
        emit!(self.code, "return result;\n}}");
        call.code()
    }
}
