//! Users' elementwise kernels on each family of tuned kernels.

use crate::cases::{Case, cases_on_each_family};
use crate::draw::Draw;
use crate::harness::*;
use crate::random::{Placed, lesser_shape};
use restride::reference::{self, Array};
use restride::{DType, Declaration, Kernel, KernelSpec};

/// Each is an `i32` in WGSL.
const SIGNED: [DType; 3] = [DType::Int8, DType::Int16, DType::Int32];

fn declare(case: &Case, tensors: Vec<Declaration>, header: &str, body: &str) -> Kernel {
    let params = vec![("k".into(), DType::Int32)];
    let spec = KernelSpec { tensors, params, header: header.into(), body: body.into(), ..Default::default() };
    case.gpu.kernel(spec).unwrap()
}

fn drawn(case: &mut Case, shape: &[usize]) -> Placed {
    let dtype = case.one_of(&SIGNED);
    case.view(shape, dtype, Draw::Bits)
}

/// An argument must fit one binding, which the tiny limits rule out.
async fn roomy_cases(native: u64) -> impl Iterator<Item = Case> {
    cases_on_each_family(native).await.filter(|case| !case.has_tiny_limits())
}

fn dtype(placed: &Placed) -> DType {
    placed.whole.dtype()
}

fn numbers(placed: &Placed, shape: &[usize]) -> Vec<i64> {
    placed
        .values()
        .broadcast_to(shape)
        .items
        .iter()
        .map(|&item| reference::to_f64(item, dtype(placed)) as i64)
        .collect()
}

async fn assert_holds(output: &mut Placed, value: impl Fn(usize) -> i64, what: &str) {
    let Array { shape, items } = &output.view.array;
    let items = (0..items.len()).map(|index| bits(value(index), dtype(output))).collect();
    output.expect(&Array { shape: shape.clone(), items });
    output.assert_intact(what).await;
}

gpu_tests! {
    async fn each_element_has_its_index_and_fresh_privates_and_outputs() {
        let header = "var<private> calls = 1; fn mixed(x: i32, y: i32) -> i32 { calls += 1; return x * k - y; }";
        for mut case in roomy_cases(13).await {
            let (before, axes) = case.turned_shape();
            let mut a = drawn(&mut case, &before);
            a.view = a.view.permute(&axes);
            let shape = a.view.array.shape.clone();
            let lesser = lesser_shape(&mut case.rng, &shape);
            let [b, mut o, mut p] = [&lesser, &shape, &shape].map(|shape| drawn(&mut case, shape));
            let (k, has_two_outputs) = (case.rng.i32(-9..10), case.rng.u32(..3) == 0);

            let mut tensors = vec![
                Declaration::input("a", dtype(&a)),
                Declaration::input("b", dtype(&b)),
                Declaration::output("o", dtype(&o)),
            ];
            let mut values = vec![
                ("a", (&a.view.source).into()),
                ("b", (&b.view.source).into()),
                ("o", (&o.view.source).into()),
                ("k", k.into()),
            ];
            let mut body = String::from("let value = mixed(a, b); if (index % 5 != 0) { o += value * calls + index; }");
            if has_two_outputs {
                tensors.push(Declaration::output("p", dtype(&p)));
                values.push(("p", (&p.view.source).into()));
                body += "p = o ^ b;";
            }
            let (kernel, what) = (
                declare(&case, tensors, header, &body),
                format!("{case}: {:?} and {:?}", a.view.source, b.view.source),
            );
            case.perform(1, &what, || kernel.run(&values, None));

            let (a, b) = (numbers(&a, &shape), numbers(&b, &shape));
            let first = |index: usize| {
                if index.is_multiple_of(5) { 0 } else { (a[index] * i64::from(k) - b[index]) * 2 + index as i64 }
            };
            assert_holds(&mut o, first, &what).await;
            if has_two_outputs {
                assert_holds(&mut p, |index| first(index) ^ b[index], &what).await;
            }
        }
    }

    async fn a_kernel_in_place_sees_its_input_as_it_was() {
        for mut case in roomy_cases(13).await {
            let (before, axes) = case.turned_shape();
            let mut x = drawn(&mut case, &before);
            x.view = x.view.permute(&axes);
            let (shape, reads_a_neighbour) = (x.view.array.shape.clone(), case.rng.u32(..3) == 0);
            let body = if reads_a_neighbour {
                "o = a * k + a_load(a_size - 1 - index) + a_dim0;"
            } else {
                "o += a * k + index;"
            };
            let kernel =
                declare(&case, vec![Declaration::input("a", dtype(&x)), Declaration::output("o", dtype(&x))], "", body);
            let (view, what) = (&x.view.source, format!("{case}: {:?} by {body}", x.view.source));
            case.perform(1, &what, || kernel.run(&[("a", view.into()), ("o", view.into()), ("k", 3.into())], None));

            let a = numbers(&x, &shape);
            let added = |index: usize| {
                if reads_a_neighbour { a[a.len() - 1 - index] + shape[shape.len() - 1] as i64 } else { index as i64 }
            };
            assert_holds(&mut x, |index| a[index] * 3 + added(index), &what).await;
        }
    }

    async fn a_kernel_computes_with_narrow_floats_and_bytes() {
        for mut case in roomy_cases(13).await {
            let (before, axes) = case.turned_shape();
            let (from, to) = (case.one_of(&FLOATS), case.one_of(&FLOATS));
            let a = case.view(&before, from, Draw::Ties).mirrored().permute(&axes);
            let [b, mut o] = [DType::Uint8, to].map(|dtype| case.view(&a.array.shape, dtype, Draw::Bits));
            let tensors = vec![
                Declaration::input("a", from),
                Declaration::input("b", DType::Uint8),
                Declaration::output("o", to),
            ];
            let (kernel, what) = (
                declare(&case, tensors, "", "o = a * f32(k) + f32(b) + 0.25;"),
                format!("{case}: {:?} to {to}", a.source),
            );
            let values = [
                ("a", (&a.source).into()),
                ("b", (&b.view.source).into()),
                ("o", (&o.view.source).into()),
                ("k", 1001.into()),
            ];
            case.perform(1, &what, || kernel.run(&values, None));
            o.expect(
                &a.array.zip(&b.values(), |a, b| rounded(reference::to_f64(a, from) * 1001.0 + b as f64 + 0.25, to)),
            );
            o.assert_intact(&what).await;
        }
    }
}
