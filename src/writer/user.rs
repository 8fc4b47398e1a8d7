//! Wraps a user's WGSL in a complete shader, with the loads and stores that it names.

use super::block::{Operand, bits_type, list};
use super::formula::{from_user, to_user, user_type, write_fetch};
use super::spec::{KernelSpec, Role};
use super::{Access, PARAM_PREFIX, Program, TensorArgument, Word, Writer, emit, shader};
use crate::dtype::DType;
use crate::source::{Op, Term};
use crate::tokens::Tokens;

/// The threads in a workgroup of the elementwise form, and the runs of elements that each takes.
pub(crate) const ELEMENTWISE_THREADS: i64 = 256;
pub(crate) const ELEMENTWISE_RUNS: i64 = 4;

/// What an argument turned out to be. A kernel has one pipeline for each set of forms.
///
/// The program's arguments are the declared ones; then, for each of those, one `src_leafN` for each
/// layout in its source, and one `src_flatN` for each with its axes merged. Its scalars are the
/// parameters; then, for each argument, `src_size`, `src_position`, `src_is_packed` and its constants.
#[derive(Clone, PartialEq)]
pub(crate) struct Form {
    pub terms: Vec<Term>,
    /// At least the number of merged axes.
    pub flat_rank: usize,
}

impl Form {
    pub fn is_tensor(&self) -> bool {
        self.terms.len() == 1 && self.terms[0].op == Op::Load
    }
}

impl KernelSpec {
    /// Whether the user's text holds `{name}_{suffix}…`.
    pub(crate) fn names(&self, name: &str, suffix: &str) -> bool {
        let word = format!("{name}_{suffix}");
        [&self.header, &self.body].iter().any(|text| Tokens::new(text).any(|(_, token)| token.starts_with(&word)))
    }

    /// Whether the elementwise form loads or stores an argument for the body, which asks by naming it.
    pub(crate) fn walks(&self, name: &str) -> bool {
        let mut previous = "";
        let is_variable = |(_, token)| std::mem::replace(&mut previous, token) != "." && token == name;
        self.workgroup_size.is_none() && Tokens::new(&self.body).any(is_variable)
    }

    /// The elements in one run of the elementwise form: a word of the narrowest output.
    pub(crate) fn run_length(&self) -> i64 {
        self.tensors
            .iter()
            .filter(|tensor| tensor.role == Role::Output)
            .map(|tensor| 4 / tensor.dtype.width())
            .fold(1, i64::max)
    }

    pub(crate) fn write(&self, forms: &[Form], mut writer: Writer) -> Program {
        for (name, dtype) in &self.params {
            writer.scalars.push((format!("{PARAM_PREFIX}{name}"), user_type(*dtype)));
        }
        let mut accessors = String::new();
        let mut formulas = Writer::default();
        for (index, form) in forms.iter().enumerate() {
            self.write_accessors(index, form, &mut writer, &mut formulas, &mut accessors);
        }
        writer.quote(&self.header, true);
        match self.workgroup_size {
            Some([x, y, z]) => {
                emit!(writer.wgsl, "@compute @workgroup_size({x}, {y}, {z})\n{}", shader!("user_entry"));
                writer.quote(&self.body, true);
                writer.wgsl += "}\n";
            }
            None => self.write_elementwise(&mut writer),
        }
        writer.push(&accessors);
        writer.absorb(formulas);
        writer.wgsl += shader!("words");
        writer.wgsl += super::formula::NUMERICS;
        writer.finish()
    }

    /// Adds an argument's hidden operands and scalars, and the functions that the kernel uses.
    fn write_accessors(&self, index: usize, form: &Form, writer: &mut Writer, formulas: &mut Writer, out: &mut String) {
        let declared = &self.tensors[index];
        let (name, dtype) = (declared.name.as_str(), declared.dtype);
        let (is_output, elementwise) = (declared.role == Role::Output, self.walks(name));
        let stores = is_output && (elementwise || self.names(name, "store"));
        let loads = !is_output && elementwise || self.names(name, "load") || self.names(name, "get");
        let leaves: Vec<&Term> = form.terms.iter().filter(|term| term.op.has_layout()).collect();
        let direct = is_output || form.is_tensor();
        let mut holders = Vec::new();
        for (k, leaf) in leaves.iter().enumerate() {
            let mut argument = TensorArgument::of_any_shape(format!("{name}_leaf{k}"), leaf.dtype);
            let holder = if direct { &mut writer.arguments[index] } else { &mut argument };
            if leaf.op == Op::AtomicLoad || stores && dtype.width() < 4 {
                holder.word = Word::Atomic;
            }
            holders.push((holder.name.clone(), holder.word));
            writer.arguments.push(argument);
        }
        for k in 0..leaves.len() {
            writer.arguments.push(TensorArgument::of_any_shape(format!("{name}_flat{k}"), DType::Int32));
        }
        for scalar in ["size", "position", "is_packed"] {
            writer.scalars.push((format!("{name}_{scalar}"), "i32"));
        }
        let mut operands = Vec::new();
        for ((holder, word), leaf) in holders.iter().zip(&leaves) {
            let width = leaf.dtype.width();
            operands.push(Operand {
                name: holder,
                holder,
                width,
                access: Access { word: *word, ..Access::single(0, width) },
            });
        }
        let mut formula = Writer::formula(&format!("{name}_formula"), &form.terms, &operands, false);
        writer.scalars.append(&mut formula.scalars);
        if !loads && !stores {
            return;
        }

        // A place holds one position for each layout, and ends with whether the index is in range.
        let (count, value) = (leaves.len() as i64, user_type(dtype));
        let place = |position: &dyn Fn(usize) -> String, valid: &str| {
            format!(
                "{name}_Place({})",
                list(count + 1, &mut |k| if k < count { position(k as usize) } else { format!("i32({valid})") })
            )
        };
        emit!(
            *out,
            "alias {name}_Place = array<i32, {}>;\nfn {name}_seek(index: i32) -> {name}_Place {{\n  var rest = u32(index);\n",
            count + 1
        );
        emit!(
            *out,
            "  var at = {};\n",
            place(&|k| format!("{name}_flat{k}_offset_first_element"), &format!("rest < u32({name}_size)"))
        );
        for axis in (0..form.flat_rank).filter(|_| count > 0) {
            let step = |digit: &str| {
                place(&|k| format!("at[{k}] + i32({digit}) * {name}_flat{k}_stride{axis}"), &format!("at[{count}]"))
            };
            let extent = format!("u32({name}_flat0_dim{axis})");
            emit!(
                *out,
                "  if (rest < {extent}) {{ return {}; }}\n  at = {};\n  rest /= {extent};\n",
                step("rest"),
                step(&format!("rest % {extent}"))
            );
        }
        *out += "  return at;\n}\n";
        let mut ways = vec![("", "index: i32".to_string(), format!("{name}_seek(index)"))];
        if let Some(shape) =
            declared.shape.as_ref().filter(|_| self.names(name, "load_at") || self.names(name, "store_at"))
        {
            let (rank, mut valid) = (shape.len(), String::from("true"));
            let position = |k: usize| {
                let mut sum = format!("{}_offset_first_element", holders[k].0);
                (0..rank).for_each(|axis| emit!(sum, " + i{axis} * {}_stride{axis}", holders[k].0));
                sum
            };
            (0..rank).for_each(|axis| emit!(valid, " && u32(i{axis}) < u32({name}_dim{axis})"));
            ways.push((
                "_at",
                list(rank as i64, &mut |k| format!("i{}: i32", rank as i64 - 1 - k)),
                place(&position, &valid),
            ));
        }

        if loads {
            formulas.absorb(formula);
            let inputs = list(count, &mut |k| {
                let is_load = leaves[k as usize].op.is_load();
                if is_load {
                    write_fetch(&format!("{name}_leaf{k}_fetch"), Op::Load, &operands[k as usize], out);
                }
                if is_load { format!("{name}_leaf{k}_fetch(at[{k}])") } else { format!("at[{k}]") }
            });
            let bits = format!("select({}(), {name}_formula({inputs}), at[{count}] != 0)", bits_type(dtype.width()));
            emit!(
                *out,
                "fn {name}_read(at: {name}_Place) -> {value} {{\n  let bits = {bits};\n  return {};\n}}\n",
                to_user(dtype, "bits")
            );
            emit!(
                *out,
                "fn {name}_get(position: i32) -> {value} {{ return {name}_load(position - {name}_position); }}\n"
            );
        }
        if stores {
            emit!(
                *out,
                "fn {name}_write(at: {name}_Place, value: {value}) {{\n  if (at[1] == 0) {{ return; }}\n  let bits = {};\n",
                from_user(dtype, "value")
            );
            match dtype.width() {
                width @ ..4 => {
                    // Each thread changes only its own bits of a word, so the two steps cannot race.
                    emit!(
                        *out,
                        "  let byte = at[0] * {width} % 4;\n  let word = &{name}_ptr[at[0] / {}];\n",
                        4 / width
                    );
                    emit!(
                        *out,
                        "  atomicAnd(word, ~byte_mask(byte, byte + {width}));\n  atomicOr(word, bits << u32(8 * byte));\n"
                    );
                }
                4 => operands[0].store("at[0]", 1, &|_| "bits".into(), out),
                width => operands[0].store("at[0]", width / 4, &|n| format!("bits[{n}]"), out),
            }
            *out += "}\n";
        }
        for (way, parameters, at) in ways {
            if loads {
                emit!(*out, "fn {name}_load{way}({parameters}) -> {value} {{ return {name}_read({at}); }}\n");
            }
            if stores {
                let comma = if parameters.is_empty() { "" } else { ", " };
                emit!(
                    *out,
                    "fn {name}_store{way}({parameters}{comma}value: {value}) {{ {name}_write({at}, value); }}\n"
                );
            }
        }
    }

    /// The body as a function of one element, and a `main` that loads a few before it stores any.
    fn write_elementwise(&self, writer: &mut Writer) {
        let (mut parameters, mut locals, mut fields, mut results) =
            (String::new(), String::new(), String::new(), String::new());
        let (mut seeks, mut loads, mut stores) = (String::new(), String::new(), String::new());
        let length = self.run_length();
        let walked: Vec<_> = self.tensors.iter().filter(|tensor| self.walks(&tensor.name)).collect();
        for tensor in &walked {
            let (name, value) = (&tensor.name, user_type(tensor.dtype));
            if tensor.role == Role::Input {
                emit!(parameters, ", {name}: {value}");
            } else {
                emit!(locals, "var {name}: {value}; ");
                emit!(fields, "{name}: {value}, ");
                emit!(results, "{name}, ");
            }
        }
        emit!(
            writer.wgsl,
            "struct KernelResults {{ {fields}index: i32 }}\nfn kernel_body(index: i32{parameters}) -> KernelResults {{\n{locals}{{\n"
        );
        writer.quote(&self.body, true);
        emit!(writer.wgsl, "}}\nreturn KernelResults({results}index);\n}}\n");

        let mut bodies = String::new();
        for n in 0..ELEMENTWISE_RUNS * length {
            emit!(seeks, "  let i{n} = first + {};\n", n / length * length * ELEMENTWISE_THREADS + n % length);
            emit!(bodies, "  var r{n}: KernelResults;\n  if (u32(i{n}) < count) {{ r{n} = kernel_body(i{n}");
            for (k, tensor) in walked.iter().enumerate() {
                let (name, per_word) = (&tensor.name, 4 / tensor.dtype.width());
                if tensor.role == Role::Input {
                    emit!(seeks, "  let at{k}_{n} = {name}_seek(i{n});\n");
                    emit!(loads, "  let x{k}_{n} = {name}_read(at{k}_{n});\n");
                    emit!(bodies, ", x{k}_{n}");
                } else if per_word <= 1 {
                    emit!(stores, "  {name}_store(i{n}, r{n}.{name});\n");
                } else if n % per_word == 0 {
                    let (mut word, mut singles) = (String::from("0u"), String::new());
                    for m in n..n + per_word {
                        emit!(
                            word,
                            " | ({} << {}u)",
                            from_user(tensor.dtype, &format!("r{m}.{name}")),
                            (m - n) * 32 / per_word
                        );
                        emit!(singles, "{name}_store(i{m}, r{m}.{name}); ");
                    }
                    let place = format!("{name}_ptr[({name}_offset_first_element + i{n}) / {per_word}]");
                    emit!(
                        stores,
                        "  if ({name}_is_packed != 0 && u32(i{}) < count) {{ atomicStore(&{place}, {word}); }} else {{ {singles}}}\n",
                        n + per_word - 1
                    );
                }
            }
            bodies += "); }\n";
        }
        let counted = self.tensors.iter().find(|tensor| tensor.role == Role::Output).map_or("", |tensor| &tensor.name);
        writer.push(&format!(
            "@compute @workgroup_size({ELEMENTWISE_THREADS})\n{}  let group = workgroup_id.y * num_workgroups.x + workgroup_id.x;\n  \
             let first = i32(group * {} + local_index) * {length};\n  let count = u32({counted}_size);\n{seeks}{loads}{bodies}{stores}}}\n",
            shader!("user_entry"),
            ELEMENTWISE_RUNS * ELEMENTWISE_THREADS,
        ));
    }
}
