//! The entry point of a user's kernel, in each form.

use super::text::BUILT_INS;
use super::{Declaration, Role, UserText, Variant, stem};
use crate::wgsl::numbers::{from_user, user_type};
use crate::wgsl::quote::{Quote, user_name};
use crate::wgsl::{Writer, emit, list, shader};

const ELEMENTWISE_THREADS: i64 = 128;
/// The elements that a thread of the tuned variant takes: more keep more loads in flight, and take longer to compile.
const TUNED_ELEMENTS: i64 = 4;

impl UserText {
    /// The runs that a thread of the elementwise form takes, and their length: a word of the narrowest output.
    fn runs(&self, is_tuned: bool) -> (i64, i64) {
        let outputs = self.spec.tensors.iter().filter(|tensor| tensor.role == Role::Output);
        let length = outputs.map(|tensor| 4 / tensor.dtype.width()).fold(1, i64::max);
        if is_tuned { (TUNED_ELEMENTS / length, length) } else { (1, 1) }
    }

    pub fn elements_per_workgroup(&self, is_tuned: bool) -> i64 {
        let (runs, length) = self.runs(is_tuned);
        ELEMENTWISE_THREADS * runs * length
    }

    pub(super) fn write_entry(&self, body: Quote, variant: &Variant, writer: &mut Writer) {
        let Some([x, y, z]) = self.spec.workgroup_size else {
            self.write_element_function(body, writer);
            return self.write_elementwise_main(variant.is_tuned, &mut writer.code);
        };
        writer.add_constants(&[("size_x", x), ("size_y", y), ("size_z", z)]);
        writer.code += shader!("user_grid");
        let parameters = list(BUILT_INS.len(), &mut |k| format!("{}: {}", user_name(BUILT_INS[k].0), BUILT_INS[k].1));
        emit!(writer.code, "fn run_thread({parameters}) {{\n{{");
        writer.add_quote(body);
        emit!(writer.code, "}}\n}}");
    }

    /// The arguments that are variables of the body, each with its stem.
    fn variables(&self, role: Role) -> Vec<(String, &Declaration)> {
        let tensors = self.spec.tensors.iter().enumerate();
        let chosen = tensors.filter(|(index, tensor)| tensor.role == role && self.is_variable(*index));
        chosen.map(|(index, tensor)| (stem(index, tensor), tensor)).collect()
    }

    fn write_element_function(&self, body: Quote, writer: &mut Writer) {
        let typed = |tensor: &Declaration| format!("{}: {}", user_name(&tensor.name), user_type(tensor.dtype));
        let outputs = self.variables(Role::Output);
        let fields: String = outputs.iter().map(|(_, tensor)| format!("{}, ", typed(tensor))).collect();
        let inputs: String =
            self.variables(Role::Input).iter().map(|(_, tensor)| format!(", {}", typed(tensor))).collect();
        emit!(writer.code, "struct Results {{ {fields}index: i32 }}");
        // A `return` in the body would skip the results, so it must not compile: only we can name this type.
        emit!(writer.code, "struct Finished {{ index: i32 }}");
        let index = user_name("index");
        emit!(writer.code, "fn run_element(results: ptr<function, Results>, {index}: i32{inputs}) -> Finished {{");
        outputs.iter().for_each(|(_, tensor)| emit!(writer.code, "var {};", typed(tensor)));
        emit!(writer.code, "{{");
        writer.add_quote(body);
        emit!(writer.code, "}}");
        for (_, tensor) in outputs {
            emit!(writer.code, "(*results).{0} = {0};", user_name(&tensor.name));
        }
        emit!(writer.code, "return Finished();\n}}");
    }

    /// It loads all of a thread's elements before it stores any.
    fn write_elementwise_main(&self, is_tuned: bool, out: &mut String) {
        let ((runs, length), inputs) = (self.runs(is_tuned), self.variables(Role::Input));
        let counted = self.spec.tensors.iter().position(|tensor| tensor.role == Role::Output).unwrap_or(0);
        emit!(*out, "@compute @workgroup_size({ELEMENTWISE_THREADS})\nfn main(");
        emit!(*out, "@builtin(workgroup_id) group: vec3u,\n@builtin(num_workgroups) grid: vec3u,");
        emit!(*out, "@builtin(local_invocation_index) lane: u32,\n) {{");
        emit!(
            *out,
            "let first = i32((group.y * grid.x + group.x) * {} + lane) * {length};",
            runs * ELEMENTWISE_THREADS
        );
        emit!(*out, "let count = u32({}_size);", stem(counted, &self.spec.tensors[counted]));
        self.privates.iter().for_each(|private| emit!(*out, "let initial_{private} = {private};"));

        let (mut loads, mut bodies) = (String::new(), String::new());
        for n in 0..runs * length {
            emit!(*out, "let i{n} = first + {};", n / length * length * ELEMENTWISE_THREADS + n % length);
            for (k, (name, _)) in inputs.iter().enumerate() {
                emit!(*out, "var at{k}_{n}: Place;\n{name}_seek(i{n}, &at{k}_{n});");
                emit!(loads, "let x{k}_{n} = {name}_read(at{k}_{n});");
            }
            let passed: String = (0..inputs.len()).map(|k| format!(", x{k}_{n}")).collect();
            emit!(bodies, "var r{n}: Results;\nif (u32(i{n}) < count) {{");
            // Each element starts as a thread of its own would.
            self.privates.iter().for_each(|private| emit!(bodies, "{private} = initial_{private};"));
            emit!(bodies, "run_element(&r{n}, i{n}{passed});\n}}");
        }
        out.extend([loads, bodies]);
        for (name, tensor) in self.variables(Role::Output) {
            let per_store = (4 / tensor.dtype.width()).clamp(1, length);
            (0..runs * length)
                .step_by(per_store as usize)
                .for_each(|n| write_stores(&name, tensor, n..n + per_store, out));
        }
        emit!(*out, "}}");
    }
}

/// Stores some results, as one word if there are several and they fill one.
fn write_stores(name: &str, tensor: &Declaration, results: std::ops::Range<i64>, out: &mut String) {
    let (first, count, field) = (results.start, results.end - results.start, user_name(&tensor.name));
    let singles: String = results.clone().map(|n| format!("{name}_store(i{n}, r{n}.{field});\n")).collect();
    if count == 1 {
        return *out += &singles;
    }
    let part =
        |n: i64| format!("({} << {}u)", from_user(tensor.dtype, &format!("r{n}.{field}")), (n - first) * 32 / count);
    let word = results.clone().map(part).collect::<Vec<_>>().join(" | ");
    emit!(*out, "if ({name}_is_packed != 0 && u32(i{}) < count) {{", results.end - 1);
    emit!(*out, "atomicStore(&{name}_ptr[({name}_offset_first_element + i{first}) / {count}], {word});");
    emit!(*out, "}} else {{\n{singles}}}");
}
