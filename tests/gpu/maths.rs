//! Functions of one element, powers, comparisons, logic and `where`.

use crate::allowed::{Allowed, assert_allowed, real, widened};
use crate::cases::cases;
use crate::draw::{Draw, special_values};
use crate::harness::*;
use crate::random::{Mirrored, check_batches, lesser_shape};
use fastrand::Rng;
use restride::BinaryOp::*;
use restride::UnaryOp::*;
use restride::reference::{self, Array};
use restride::{Code, DType, Gpu, Kernels, Lazy, Slice, Source, Stored, UnaryOp};

fn mirror(gpu: &Gpu, array: Array<u128>, dtype: DType) -> Mirrored<u128, Stored> {
    Mirrored { source: upload(gpu, &array, dtype), array }
}

/// Special values and random bits; each has neighbours that differ in the last bit, or in one half of a long element.
fn hard_values(dtype: DType) -> Array<u128> {
    let mut values = special_values(dtype);
    if dtype != DType::Bool {
        let drawn = random_array(&mut Rng::with_seed(1), &[8], dtype).items;
        values.extend(
            drawn
                .iter()
                .flat_map(|bits| [0, 1, 1 << (4 * width(dtype) - 1), 1 << (4 * width(dtype))].map(|flip| bits ^ flip)),
        );
    }
    line(values)
}

/// Every 16-bit float; or float32s of each exponent, halves, and the places where functions overflow.
/// A GPU may flush float32's subnormals, so there are none.
fn arguments(dtype: DType) -> Array<u128> {
    let rng = &mut Rng::with_seed(2);
    let mut values: Vec<u128> = (0..1 << 16).collect();
    if dtype == DType::Float32 {
        values = values.iter().map(|high| high << 16 | rng.u128(..1 << 16)).chain(special_values(dtype)).collect();
        let ties = [0.5, 1.0, 1.5, 2.5, 88.7, 8388607.5, 8388609.0, 2147483648.0].map(|tie| rounded(tie, dtype));
        values.extend(ties.iter().flat_map(|tie| [tie - 1, *tie, tie + 1]).flat_map(|bits| [bits, bits | 1 << 31]));
    }
    values.retain(|&bits| !(reference::to_f64(bits, dtype) as f32).is_subnormal());
    line(values)
}

/// WGSL's accuracy: `exp` loses with the size of its argument, and `log` has an absolute error near 1.
fn slack(op: UnaryOp, x: f64, result: f64) -> f64 {
    let units = if matches!(op, Exp | Sigmoid) { 8.0 + 2.0 * x.abs().min(200.0) } else { 8.0 };
    result.abs() * units * f64::from(f32::EPSILON) + if op == Log { 1e-6 } else { 0.0 }
}

fn is_special(x: f64) -> bool {
    x == 0.0 || !x.is_finite()
}

/// The sources in one shader, which compiles faster than one for each. Row `k` is `sources[k]`.
fn stacked(gpu: &Gpu, sources: &[Source]) -> Source {
    let mut shape = vec![1; sources[0].shape().len() + 1];
    shape[0] = sources.len() as i64;
    let row = gpu.counting(0, 1, &shape, DType::Int32).unwrap();
    let choose = |rest: Source, (k, source)| gpu.select(&row.eq(k).unwrap(), source, &rest).unwrap();
    (0..).zip(sources).fold(sources[0].clone(), choose)
}

async fn check_all(gpu: &Gpu, results: Vec<Mirrored<u128, Lazy>>, what: &str) {
    let all = stacked(gpu, &results.iter().map(|result| result.source.clone()).collect::<Vec<_>>()).copy().unwrap();
    for (k, result) in (0..).zip(&results) {
        assert_reads(&all.slice(&[Slice::Index(k)]).unwrap(), &result.array, &format!("{what}, number {k}")).await;
    }
}

gpu_tests! {
    async fn signs_and_bits_of_one_element() {
        let gpu = gpu().await;
        for dtype in REAL {
            let ops: &[UnaryOp] = match dtype {
                DType::Bool => &[Not],
                _ if INTEGERS.contains(&dtype) => &[Neg, Abs, Floor, Ceil, Round, Not],
                _ => &[Neg, Abs],
            };
            let x = mirror(&gpu, hard_values(dtype), dtype);
            check_all(&gpu, ops.iter().map(|&op| x.unary(op)).collect(), &format!("{ops:?} of {dtype}")).await;
        }
    }

    async fn comparisons_are_exact_in_every_real_dtype() {
        let gpu = gpu().await;
        for dtype in REAL {
            let y = mirror(&gpu, hard_values(dtype), dtype);
            let x = Mirrored {
                source: y.source.broadcast_to(&[y.source.size(); 2]).unwrap(),
                array: y.array.broadcast_to(&[y.array.items.len(); 2]),
            }
            .permute(&[1, 0]);
            let ops = if dtype == DType::Bool {
                &[Eq, Ne, Lt, Le, Gt, Ge, And, Or, Xor][..]
            } else {
                &[Eq, Ne, Lt, Le, Gt, Ge]
            };
            check_all(&gpu, ops.iter().map(|&op| x.binary(op, &y)).collect(), &format!("{ops:?} of {dtype}")).await;
        }
    }

    async fn logic_and_shifts_by_every_count() {
        let gpu = gpu().await;
        for dtype in INTEGERS {
            let counts = mirror(
                &gpu,
                line(
                    (-2..70)
                        .map(|count| bits(count, dtype))
                        .chain(hard_values(dtype).items)
                        .chain([bits(1 << 32 | 1, dtype)])
                        .collect(),
                ),
                dtype,
            );
            let values = hard_values(dtype);
            let x = mirror(&gpu, values.broadcast_to(&[counts.array.items.len(), values.items.len()]), dtype)
                .permute(&[1, 0]);
            let ops = [And, Or, Xor, ShiftLeft, ShiftRight];
            check_all(&gpu, ops.map(|op| x.binary(op, &counts)).into(), &format!("{ops:?} of {dtype}")).await;
        }
    }

    async fn any_byte_but_zero_is_true() {
        let gpu = gpu().await;
        let [x, y] = [[0, 2, 128, 255, 0], [0, 1, 4, 0, 64]].map(|bytes| mirror(&gpu, line(bytes.into()), DType::Bool));
        let mut results = vec![x.unary(Not)];
        results.extend([And, Or, Xor, Eq, Lt].map(|op| x.binary(op, &y)));
        check_all(&gpu, results, "not, and, or, xor, eq and lt").await;
        assert_eq!(x.source.sum(None, Default::default()).unwrap().read::<i64>().await.unwrap(), [3]);
        assert_eq!(x.source.flatnonzero(None, -1).unwrap().0.read::<i32>().await.unwrap(), [1, 2, 3, -1, -1]);
    }

    async fn functions_of_every_narrow_float_and_of_hard_float32s() {
        for (kernels, dtypes) in [(Kernels::General, &FLOATS[..]), (Kernels::Tuned, &[DType::Float16])] {
            let gpu = gpu_running(kernels, TUNED).await;
            for &dtype in dtypes {
                let x = mirror(&gpu, arguments(dtype), dtype);
                for op in [Floor, Ceil, Round, Sqrt, Exp, Log, Tanh, Sigmoid] {
                    let expected = widened(&x.array, dtype).map(|x| {
                        let (x, result) = (real(x), real(reference::unary(op, x, DType::Float64)));
                        let is_exact = matches!(op, Floor | Ceil | Round) || is_special(x);
                        if is_exact {
                            Allowed::computed(rounded(result, dtype), dtype)
                        } else {
                            Allowed::near(result, slack(op, x, result), dtype)
                        }
                    });
                    assert_allowed(
                        &x.source.unary(op).unwrap(),
                        &expected,
                        &format!("{op:?} of {dtype} on {kernels:?}"),
                    )
                    .await;
                }
            }
        }
    }

    async fn powers_have_the_special_cases_of_c() {
        let gpu = gpu().await;
        let sizes = [
            0.0,
            1e-4,
            0.3,
            0.5,
            1.0,
            1.5,
            2.0,
            3.0,
            7.0,
            10.25,
            255.0,
            16777215.0,
            3e9,
            1e30,
            f64::INFINITY,
            f64::NAN,
        ];
        for dtype in FLOATS {
            let values = line(sizes.iter().flat_map(|size| [rounded(*size, dtype), rounded(-size, dtype)]).collect());
            let (tensor, wide) = (upload(&gpu, &values, dtype), widened(&values, dtype).items);
            let expected = Array::from_fn(&[wide.len(); 2], |at| {
                let (x, y, result) = (
                    real(wide[at[0]]),
                    real(wide[at[1]]),
                    real(reference::binary(Pow, wide[at[0]], wide[at[1]], DType::Float64)),
                );
                // WGSL's power is exp2(y · log2(x)).
                let relative = 1e-6 * (1.0 + y.abs() * (1.0 + x.abs().log2().abs()));
                let is_exact = is_special(x) || is_special(y) || x.abs() == 1.0;
                if is_exact {
                    Allowed::computed(rounded(result, dtype), dtype)
                } else {
                    Allowed::near(result, result.abs() * relative.min(0.01), dtype)
                }
            });
            assert_allowed(
                &tensor.unsqueeze(1).unwrap().pow(&tensor).unwrap(),
                &expected,
                &format!("{dtype}, {} to a row", wide.len()),
            )
            .await;
        }
    }

    async fn where_keeps_every_bit_of_any_width() {
        for mut case in cases(6).await {
            let ((shape, axes), dtype) = (case.turned_shape(), ONE_OF_EACH_WIDTH[case.seed as usize % 5]);
            let a = case.view(&shape, dtype, Draw::Bits).mirrored().permute(&axes);
            let [condition, b] = [DType::Bool, dtype].map(|dtype| {
                let lesser = lesser_shape(&mut case.rng, &a.array.shape);
                case.view(&lesser, dtype, Draw::Bits).mirrored()
            });
            let (chosen, what) = (condition.select(&case.gpu, &a, &b), case.to_string());
            check_batches(&case.gpu, &mut case.rng, &chosen, &[1], &what).await;
        }
    }

    async fn what_wgsl_cannot_compute_is_refused_by_name() {
        let gpu = gpu().await;
        let of = |dtype| gpu.zeros(&[2], dtype).unwrap();
        assert_refused(of(DType::Float64).sqrt(), Code::Unsupported, "float64");
        assert_refused(of(DType::Float64).floor(), Code::Unsupported, "float64");
        assert_refused(of(DType::Complex64).neg(), Code::Unsupported, "complex64");
        assert_refused(of(DType::Complex64).lt(&of(DType::Complex64)), Code::Unsupported, "complex64");
        assert_refused(of(DType::Int32).exp(), Code::Unsupported, "int32");
        assert_refused(of(DType::Float32).shift_left(1), Code::Unsupported, "float32");
        assert_refused(of(DType::Int32).eq(&of(DType::Uint32)), Code::DtypeMismatch, "uint32");
        assert_refused(gpu.select(&of(DType::Uint8), &of(DType::Int8), &of(DType::Int8)), Code::DtypeMismatch, "uint8");
        assert_refused(gpu.select(&of(DType::Bool), &of(DType::Int8), &of(DType::Int16)), Code::DtypeMismatch, "int16");
    }
}
