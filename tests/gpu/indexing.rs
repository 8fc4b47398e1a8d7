//! `take`, `take_along_axis`, `put` and `put_along_axis`, with indices that repeat.

use crate::allowed::Allowed;
use crate::cases::{Case, cases};
use crate::draw::Draw;
use crate::harness::*;
use crate::random::{Mirrored, lesser_shape, place_values, shape};
use restride::reference::{self, Array};
use restride::wgpu::{BufferDescriptor, BufferUsages};
use restride::{Code, DType, Lazy, Limits, Slice, Source, Strided};

fn table_shape(case: &mut Case) -> Vec<usize> {
    loop {
        let drawn = shape(&mut case.rng, case.most_elements / 4);
        if !drawn.is_empty() {
            return drawn;
        }
    }
}

fn dtype(case: &Case) -> DType {
    ONE_OF_EACH_WIDTH[case.seed as usize % 5]
}

/// Indices of any integer dtype into an extent. Half of the time they crowd into a few places.
fn indices(case: &mut Case, shape: &[usize], extent: usize) -> (Source, Array<i64>) {
    let fits = |dtype: &DType| width(*dtype) >= 4 || extent < 1 << (8 * width(*dtype) - 1);
    let dtype = Some(case.one_of(&INTEGERS)).filter(fits).unwrap_or(DType::Int32);
    let (extent, is_signed) = (extent as i64, dtype.name().starts_with("int"));
    let (rng, span) = (&mut case.rng, extent.min(5));
    let range = if rng.bool() { 0..extent } else { extent - span..extent };
    let picks = Array::from_fn(shape, |_| rng.i64(range.clone()) - if is_signed && rng.bool() { extent } else { 0 });
    (place_values(&case.gpu, rng, &picks.map(|pick| bits(pick, dtype)), dtype).view.source.lazy(), picks)
}

/// Indices for `take` and `put`, of rank 0 to 2, and as many as make a result of a bearable size.
fn listed_indices(case: &mut Case, table: &[usize], axis: Option<usize>) -> (Source, Array<i64>) {
    let size: usize = table.iter().product();
    let extent = axis.map_or(size, |axis| table[axis]);
    let most = (case.most_elements * extent / size / 2).max(1);
    let (long, short) = (case.rng.usize(1..=most), case.rng.usize(1..=most.min(7)));
    let shapes = [&[][..], &[short], &[long], &[long], &[2, short]];
    let shape = case.one_of(&shapes);
    indices(case, shape, extent)
}

/// A table's shape, an axis, and indices along it. Either side may have unit axes that broadcast.
fn indices_along_axis(case: &mut Case) -> (Vec<usize>, usize, Source, Array<i64>) {
    let mut table = table_shape(case);
    let (axis, mut shape) = (case.rng.usize(..table.len()), table.clone());
    for k in (0..table.len()).filter(|&k| k != axis) {
        match case.rng.u32(..8) {
            0 => table[k] = 1,
            1 | 2 => shape[k] = 1,
            _ => {}
        }
    }
    shape[axis] = case.one_of(&[1, 3, table[axis], 2 * table[axis] + 1]);
    let (source, picks) = indices(case, &shape, table[axis]);
    (table, axis, source, picks)
}

/// What to store: a source of the shape that is read, or one that broadcasts to it.
fn stored(case: &mut Case, read: &[usize]) -> Mirrored<u128, Lazy> {
    let shape = if case.rng.u32(..4) == 0 { lesser_shape(&mut case.rng, read) } else { read.to_vec() };
    case.source(&shape, dtype(case), Draw::Bits)
}

gpu_tests! {
    async fn take_from_any_source() {
        for mut case in cases(6).await {
            let shape = table_shape(&mut case);
            let (table, (axis, named)) = (case.source(&shape, dtype(&case), Draw::Bits), case.axis_or_all(&shape));
            let (indices, picks) = listed_indices(&mut case, &shape, axis);
            let (expected, what) = (
                reference::take(&table.array, &picks, axis),
                format!("{:?} at {indices:?} along {named:?}", table.source),
            );
            case.check(dtype(&case), &expected.map(Allowed::Bits), &what, |out| {
                table.source.take(&indices, named, out)
            })
            .await;
        }
    }

    async fn take_along_an_axis() {
        for mut case in cases(12).await {
            let (shape, axis, indices, picks) = indices_along_axis(&mut case);
            let (table, named) = (case.source(&shape, dtype(&case), Draw::Bits), case.name_axis(axis, &shape));
            let (expected, what) = (
                reference::take_along_axis(&table.array, &picks, axis),
                format!("{:?} at {indices:?} along {named}", table.source),
            );
            case.check(dtype(&case), &expected.map(Allowed::Bits), &what, |out| {
                table.source.take_along_axis(&indices, named, out)
            })
            .await;
        }
    }

    async fn put_lets_the_last_index_win_whole() {
        for mut case in cases(12).await {
            let shape = table_shape(&mut case);
            let (mut dst, (axis, named)) = (case.view(&shape, dtype(&case), Draw::Bits), case.axis_or_all(&shape));
            let ((indices, picks), mut values) = (listed_indices(&mut case, &shape, axis), dst.values());
            let source = stored(&mut case, &reference::take(&values, &picks, axis).shape);
            let what = format!("{case}: {:?} into {shape:?} at {indices:?} along {named:?}", source.source);
            case.perform(2, &what, || dst.view.source.put(&indices, &source.source, named));
            reference::put(&mut values, &picks, &source.array, axis);
            dst.expect(&values);
            dst.assert_intact(&what).await;
        }
    }

    async fn put_along_an_axis_lets_the_last_index_win_whole() {
        for mut case in cases(12).await {
            let (shape, axis, indices, picks) = indices_along_axis(&mut case);
            let (mut dst, named) = (case.view(&shape, dtype(&case), Draw::Bits), case.name_axis(axis, &shape));
            let mut values = dst.values();
            let source = stored(&mut case, &reference::take_along_axis(&values, &picks, axis).shape);
            let what = format!("{case}: {:?} into {shape:?} at {indices:?} along {named}", source.source);
            case.perform(2, &what, || dst.view.source.put_along_axis(&indices, &source.source, named));
            reference::put_along_axis(&mut values, &picks, &source.array, axis);
            dst.expect(&values);
            dst.assert_intact(&what).await;
        }
    }

    async fn sources_and_indices_in_the_destination_are_read_first() {
        for limits in [Limits::DEFAULT, TINY] {
            let gpu = gpu_with(limits).await;
            let mut values = Array::from_fn(&[1500], |at| (at[0] as u128 * 7 + 3) % 1200);
            let x = upload(&gpu, &values, DType::Int16);
            let reversed = |values: &Array<u128>| line(values.items.iter().rev().copied().collect());
            for step in ["put", "put_along_axis", "take_along_axis"] {
                let (picks, source, flipped) =
                    (values.map(|value| value as i64), reversed(&values), x.flip(0).unwrap());
                match step {
                    "put" => x.put(&x, &flipped, None).unwrap(),
                    "put_along_axis" => x.put_along_axis(&x, &flipped, 0).unwrap(),
                    _ => drop(flipped.take_along_axis(&x, 0, Some(&x)).unwrap()),
                }
                match step {
                    "take_along_axis" => values = reference::take_along_axis(&source, &picks, 0),
                    _ => reference::put(&mut values, &picks, &source, None),
                }
                assert_reads(&x, &values, step).await;
            }
        }
    }

    async fn a_program_puts_where_its_indices_point_on_each_run() {
        let gpu = gpu().await;
        let (cache, position) = (gpu.zeros(&[4, 3], DType::Uint8).unwrap(), gpu.from_slice(&[0, 0], &[2]).unwrap());
        let token = gpu.from_slice(&[1u8, 2, 3, 4, 5, 6], &[2, 3]).unwrap();
        let step =
            gpu.record(|| cache.put(&position, &token, Some(0)).and_then(|()| token.set(&token.add(10)?))).unwrap();
        for places in [[1, 1], [1, 3], [0, -4]] {
            position.write(&places).unwrap();
            step.run().unwrap();
        }
        assert_eq!(cache.read::<u8>().await.unwrap(), [24, 25, 26, 11, 12, 13, 0, 0, 0, 14, 15, 16]);
    }

    async fn a_bad_index_fails_the_destination_and_stores_nothing() {
        let gpu = gpu().await;
        let buffer = gpu.device().create_buffer(&BufferDescriptor {
            label: None,
            size: 16,
            usage: BufferUsages::STORAGE,
            mapped_at_creation: false,
        });
        let wrap = || gpu.wrap(&buffer, DType::Uint8, &[16], Strided::default()).unwrap();
        for (index, is_along_axis) in [4, -5, 1 << 32, i64::MIN].into_iter().zip([false, true, true, false]) {
            let (indices, named) = (gpu.from_slice(&[index], &[1]).unwrap(), format!("index {index} "));
            let dst = wrap().slice(&[Slice::from(6..10)]).unwrap();
            assert_refused(
                dst.take_along_axis(&indices, 0, None).unwrap().read::<u8>().await,
                Code::OutOfBounds,
                &named,
            );
            if is_along_axis { dst.put_along_axis(&indices, 9, 0) } else { dst.put(&indices, 9, None) }.unwrap();
            assert_refused(dst.read::<u8>().await, Code::OutOfBounds, &named);
            drop(dst);
            assert_eq!(wrap().read::<u8>().await.unwrap(), [0; 16]);
        }
    }

    async fn no_indices_store_nothing_and_bad_arguments_are_refused() {
        let gpu = gpu().await;
        let (x, of) = (gpu.from_slice(&[1i8, 2, 3, 4, 5, 6], &[2, 3]).unwrap(), |shape: &[i64]| {
            gpu.zeros(shape, DType::Int32).unwrap()
        });
        x.put(&of(&[0]), 9, Some(1)).unwrap();
        x.put_along_axis(&of(&[2, 0]), 9, 1).unwrap();
        assert_eq!(x.take_along_axis(&of(&[2, 0]), 1, None).unwrap().shape(), [2, 0]);
        assert_refused(x.take_along_axis(&of(&[2]), 1, None), Code::InvalidDimensions, "[2]");
        assert_refused(x.put_along_axis(&of(&[3, 1]), 9, 1), Code::InvalidDimensions, "[3, 1]");
        assert_refused(x.put(&of(&[2]), &of(&[2]), None), Code::DtypeMismatch, "int32");
        assert_refused(x.put(&of(&[2]), &x, Some(1)), Code::InvalidDimensions, "[2, 3]");
        assert_refused(x.put(&gpu.zeros(&[1], DType::Float32).unwrap(), 9, None), Code::DtypeMismatch, "float32");
        assert_refused(
            x.broadcast_to(&[2, 2, 3]).unwrap().put(&of(&[1]), 9, Some(1)),
            Code::InvalidArgument,
            "overlaps itself",
        );
        assert_eq!(x.read::<i8>().await.unwrap(), [1, 2, 3, 4, 5, 6]);
    }
}
