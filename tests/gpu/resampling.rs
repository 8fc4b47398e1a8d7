//! `resize` and `warp`.

use crate::allowed::{Allowed, real, widened};
use crate::cases::{Case, cases};
use crate::draw::Draw;
use crate::harness::*;
use crate::random::{Mirrored, place_values};
use fastrand::Rng;
use restride::reference::{self, Array, Resize, Warp};
use restride::{Code, DType, Filter, Kernels, Lazy, ResizeOptions, Scalar, WarpOptions};

const BLENDED: [DType; 6] = [DType::Uint8, DType::Uint8, DType::Uint8, DType::Float32, DType::Float16, DType::Bfloat16];

/// A source with its vertical axis and its horizontal one.
struct Image {
    pixels: Mirrored<u128, Lazy>,
    axes: [usize; 2],
}

impl Image {
    fn sides(&self) -> [usize; 2] {
        self.axes.map(|axis| self.pixels.array.shape[axis])
    }

    /// The greatest size of a pixel, to which float errors are in proportion.
    fn scale(&self) -> f64 {
        let dtype = self.pixels.source.dtype();
        self.pixels.array.items.iter().map(|&item| reference::to_f64(item, dtype).abs()).fold(1.0, f64::max)
    }
}

/// A height and a width, now and then 1, whose product is at most so many pixels.
fn sides(case: &mut Case, most_pixels: usize) -> [usize; 2] {
    let first = case.one_of(&[1, 2, 3, 7, 16, 23, 32, 45, 64, 101]).min(most_pixels);
    let mut sides =
        [first, if case.rng.u32(..8) == 0 { 1 } else { case.rng.usize(1..=(most_pixels / first).min(300)) }];
    case.rng.shuffle(&mut sides);
    sides
}

/// Grey, planar or interleaved, in a batch or on its side; and a size for its result.
fn image(case: &mut Case, dtype: DType) -> (Image, [usize; 2]) {
    let channels = case.one_of(&[1, 3, 3, 4, 4, 5]);
    let most_pixels = case.most_elements / 2 / channels;
    let ([height, width], mut size) = (sides(case, most_pixels), sides(case, most_pixels));
    let (shape, axes) = match case.rng.u32(..8) {
        0 => (vec![height, width], [0, 1]),
        1 | 2 => (vec![channels, height, width], [1, 2]),
        3..6 => (vec![height, width, channels], [0, 1]),
        6 => (vec![2, height, width, channels], [1, 2]),
        _ => (vec![width, channels, height], [2, 0]),
    };
    if case.rng.u32(..4) == 0 {
        let kept = case.rng.usize(..2);
        size[kept] = size[kept].min([height, width][kept]);
    }
    // A byte's specials are 0 and 255, between which a cubic overshoots.
    let draw = if dtype == DType::Uint8 { case.one_of(&[Draw::Specials, Draw::Spread]) } else { Draw::Spread };
    let mut pixels = case.source(&shape, dtype, draw);
    if FLOATS.contains(&dtype) && pixels.array.items.iter().any(|&item| reference::to_f64(item, dtype).is_infinite()) {
        pixels = case.view(&shape, dtype, draw).mirrored();
    }
    (Image { pixels, axes }, size)
}

/// Half of the time a box, on whole pixels or between them.
fn region(case: &mut Case, image: &Image) -> Option<[f64; 4]> {
    let (steps, rng) = (case.one_of(&[1, 2, 1000]), &mut case.rng);
    let [[top, bottom], [left, right]] = image.sides().map(|side| {
        let low = rng.usize(..side * steps);
        [low, rng.usize(low + 1..=side * steps)].map(|end| end as f64 / steps as f64)
    });
    rng.bool().then_some([left, top, right, bottom])
}

async fn check_resize(case: &mut Case, image: &Image, how: Resize) {
    let (Mirrored { source, array }, Resize { size, filter, antialias, region, .. }) = (&image.pixels, how);
    let dtype = source.dtype();
    let expected = if filter == Filter::Nearest || dtype == DType::Uint8 && antialias {
        reference::resize(array, dtype, &how).map(Allowed::Bits)
    } else {
        let slack = 4e-6 * image.scale();
        reference::resize(&widened(array, dtype), DType::Float64, &how)
            .map(|exact| Allowed::near(real(exact), slack, dtype))
    };
    let axes = how.axes.map(|axis| case.name_axis(axis, &array.shape));
    let call = |out: Option<&_>| {
        source.resize(size.map(|side| side as i64), ResizeOptions { axes, filter, antialias, region }, out)
    };
    case.check(dtype, &expected, &format!("{source:?} by {how:?}"), call).await;
}

async fn check_resizes(count: u64, dtypes: &[DType], filters: &[Filter], antialias: bool) {
    for mut case in cases(count).await {
        let (dtype, filter) = (case.one_of(dtypes), case.one_of(filters));
        let (image, size) = image(&mut case, dtype);
        let how = Resize { size, axes: image.axes, filter, antialias, region: region(&mut case, &image) };
        check_resize(&mut case, &image, how).await;
    }
}

/// Turned, scaled and moved so that parts lie outside. With `is_exact`, float32 holds every point and weight.
fn matrix(case: &mut Case, image: &Image, size: [usize; 2], is_exact: bool) -> [[f32; 3]; 2] {
    let ([height, width], rng) = (image.sides().map(|side| side as f32), &mut case.rng);
    let (sin, cos) = if rng.u32(..3) == 0 { (0.0, 1.0) } else { (rng.f32() * 6.3).sin_cos() };
    let [down, across] = [height / size[0] as f32, width / size[1] as f32].map(|fit| fit * (0.3 + rng.f32()));
    let rows = [([cos * across, -sin * down], width), ([sin * across, cos * down], height)];
    let centred = rows.map(|([x, y], side)| [x, y, side * rng.f32() - (x * size[1] as f32 + y * size[0] as f32) / 2.0]);
    centred.map(|row| row.map(|entry| if is_exact { (entry * 16.0).round() / 16.0 } else { entry }))
}

async fn check_warps(count: u64, dtypes: &[DType], filter: Filter) {
    for mut case in cases(count).await {
        let dtype = case.one_of(dtypes);
        let ((image, size), is_exact) = (image(&mut case, dtype), filter == Filter::Nearest || case.rng.bool());
        let mut matrices: Vec<_> =
            (0..case.rng.usize(1..4)).map(|_| matrix(&mut case, &image, size, is_exact)).collect();
        if case.rng.u32(..4) == 0 {
            matrices[0][case.rng.usize(..2)][case.rng.usize(..3)] = case.one_of(&[f32::NAN, f32::INFINITY, 1e30, -3e9]);
        }
        let entries = line(matrices.as_flattened().as_flattened().iter().map(|entry| entry.to_bits().into()).collect());
        let given = place_values(&case.gpu, &mut case.rng, &entries.reshape(&[matrices.len(), 2, 3]), DType::Float32)
            .view
            .source;

        let (Mirrored { source, array }, fill) = (&image.pixels, case.one_of(&[0, 114]));
        let how = |dtype| Warp {
            size,
            axes: image.axes,
            filter,
            fill: bits(fill, if dtype == DType::Complex128 { DType::Float64 } else { dtype }),
        };
        let expected: Array<Allowed> = if filter == Filter::Nearest || is_exact && dtype == DType::Uint8 {
            reference::warp(array, dtype, &matrices, &how(dtype)).map(Allowed::Bits)
        } else {
            // A point is off by float32's rounding of numbers as large as the image.
            let reach = if is_exact { 2.0 } else { 2.0 + image.sides().iter().sum::<usize>() as f64 };
            let slack = 5e-7 * reach * (image.scale() + fill as f64);
            let exact = reference::warp(&widened(array, dtype), DType::Float64, &matrices, &how(DType::Float64));
            exact.map(|exact| Allowed::near(real(exact), slack, dtype))
        };
        let axes = image.axes.map(|axis| case.name_axis(axis, &array.shape));
        let call = |out: Option<&_>| {
            source.warp(
                &given,
                size.map(|side| side as i64),
                WarpOptions { axes, filter, fill: Scalar::from(fill) },
                out,
            )
        };
        case.check(dtype, &expected, &format!("{source:?} by {:?} and {matrices:?}", how(dtype)), call).await;
    }
}

const BLENDING: [Filter; 3] = [Filter::Bilinear, Filter::Bicubic, Filter::Lanczos];

gpu_tests! {
    async fn bytes_are_pillows() {
        check_resizes(18, &[DType::Uint8], &BLENDING, true).await;
        let row = gpu().await.from_slice(&[0u8, 255, 0, 0, 255, 0, 0, 255, 0], &[1, 9]).unwrap();
        assert_eq!(row.resize([1, 3], Default::default(), None).unwrap().read::<u8>().await.unwrap(), [96, 85, 96]);
    }

    async fn floats_are_neither_rounded_nor_clamped() {
        check_resizes(9, &FLOATS, &BLENDING, true).await;
    }

    async fn without_antialiasing_taps_repeat_the_edge() {
        check_resizes(9, &BLENDED, &BLENDING, false).await;
    }

    async fn nearest_keeps_every_bit_of_any_width() {
        check_resizes(6, &ONE_OF_EACH_WIDTH, &[Filter::Nearest], true).await;
    }

    async fn long_sides_shrink_to_one_pixel_and_grow_from_it() {
        for mut case in cases(6).await {
            // One result's taps must fit one binding.
            let long = if case.has_tiny_limits() { 150 } else { case.most_elements / 4 };
            let mut sizes =
                case.one_of(&[[[2, long], [1, 1]], [[long, 1], [2, 3]], [[1, 1], [1, long]], [[40, 50], [1, 1]]]);
            if case.rng.bool() {
                sizes.iter_mut().for_each(|size| size.reverse());
            }
            let (dtype, filter) = (case.one_of(&BLENDED[2..4]), case.one_of(&BLENDING));
            let image = Image {
                pixels: case.view(&[sizes[0][0], sizes[0][1], 3], dtype, Draw::Spread).mirrored(),
                axes: [0, 1],
            };
            check_resize(
                &mut case,
                &image,
                Resize { size: sizes[1], axes: [0, 1], filter, antialias: true, region: None },
            )
            .await;
        }
    }

    async fn a_bilinear_warp_blends_its_edge_with_the_fill() {
        check_warps(9, &BLENDED, Filter::Bilinear).await;
    }

    async fn a_nearest_warp_keeps_every_bit_of_any_width() {
        check_warps(6, &ONE_OF_EACH_WIDTH, Filter::Nearest).await;
    }

    async fn a_result_may_overwrite_its_source() {
        for (kernels, limits) in [(Kernels::Tuned, TUNED), (Kernels::General, TINY)] {
            let gpu = gpu_running(kernels, limits).await;
            let mut values = random_array(&mut Rng::with_seed(1), &[50, 70], DType::Uint8);
            let (x, region) = (upload(&gpu, &values, DType::Uint8), Some([10.0, 0.0, 40.0, 50.0]));
            x.resize([50, 70], ResizeOptions { region, ..Default::default() }, Some(&x)).unwrap();
            values = reference::resize(
                &values,
                DType::Uint8,
                &Resize { size: [50, 70], axes: [0, 1], filter: Filter::Bilinear, antialias: true, region },
            );
            assert_reads(&x, &values, "resized").await;

            let mirror = [[[-1f32, 0.0, 70.25], [0.0, -1.0, 50.0]]];
            let matrices = gpu.from_slice(mirror[0].as_flattened(), &[1, 2, 3]).unwrap();
            let warped = x.warp(&matrices, [50, 70], Default::default(), Some(&x.unsqueeze(0).unwrap())).unwrap();
            let how = Warp { size: [50, 70], axes: [0, 1], filter: Filter::Bilinear, fill: 0 };
            assert_reads(&warped, &reference::warp(&values, DType::Uint8, &mirror, &how), "warped").await;
        }
    }

    async fn empty_batches_are_empty_and_bad_arguments_are_refused() {
        let gpu = gpu().await;
        let (of, plain) = (|shape: &[i64], dtype| gpu.zeros(shape, dtype).unwrap(), ResizeOptions::default);
        let (x, matrices) = (of(&[4, 6], DType::Uint8), of(&[1, 2, 3], DType::Float32));
        assert_eq!(of(&[0, 4, 6], DType::Uint8).resize([2, 3], plain(), None).unwrap().shape(), [0, 2, 3]);
        assert_eq!(
            x.warp(&of(&[0, 2, 3], DType::Float32), [2, 3], Default::default(), None).unwrap().shape(),
            [0, 2, 3]
        );
        for region in [[0.0, 0.0, 7.0, 4.0], [-1.0, 0.0, 6.0, 4.0], [2.0, 0.0, 2.0, 4.0], [0.0, f64::NAN, 6.0, 4.0]] {
            assert_refused(
                x.resize([2, 2], ResizeOptions { region: Some(region), ..plain() }, None),
                Code::OutOfBounds,
                "box",
            );
        }
        assert_refused(x.resize([2, 2], ResizeOptions { axes: [1, -1], ..plain() }, None), Code::InvalidArgument, "1");
        assert_refused(x.resize([-2, 2], plain(), None), Code::InvalidDimensions, "-2");
        assert_refused(of(&[0, 6], DType::Uint8).resize([2, 2], plain(), None), Code::InvalidDimensions, "0");
        assert_refused(of(&[4, 6], DType::Int32).resize([2, 2], plain(), None), Code::Unsupported, "int32");
        assert_refused(
            x.warp(&of(&[1, 3, 3], DType::Float32), [2, 2], Default::default(), None),
            Code::InvalidDimensions,
            "[1, 3, 3]",
        );
        assert_refused(
            x.warp(&of(&[1, 2, 3], DType::Float16), [2, 2], Default::default(), None),
            Code::DtypeMismatch,
            "float16",
        );
        assert_refused(
            x.warp(&matrices, [2, 2], WarpOptions { filter: Filter::Bicubic, ..Default::default() }, None),
            Code::InvalidArgument,
            "bicubic",
        );
    }
}
