//! The everyday calls: showing a source, more views, `tile`, `roll`, plain operands and `write_stream`.

use crate::harness::*;
use crate::random::place;
use fastrand::Rng;
use restride::reference::Array;
use restride::{Code, DType, Limits, Slice};
use std::io::Read;

fn rolled(array: &Array<u128>, axis: usize, shift: i64) -> Array<u128> {
    let extent = array.shape[axis] as i64;
    array.pick(axis, &(0..extent).map(|index| (index - shift).rem_euclid(extent) as usize).collect::<Vec<_>>())
}

struct Broken;

impl Read for Broken {
    fn read(&mut self, _: &mut [u8]) -> std::io::Result<usize> {
        Err(std::io::Error::other("no more disk"))
    }
}

gpu_tests! {
    async fn a_source_shows_its_facts_and_its_one_item() {
        let x = gpu().await.from_slice(&[1, 2, 3, 4, 5, 6], &[2, 3]).unwrap();
        assert_eq!(format!("{x}, {}", x.cast(DType::Int8).unwrap()), "Tensor int32[2, 3], Source int8[2, 3]");
        assert_eq!(x.subscript("1, -1:").unwrap().item::<i32>().await, Ok(6));
        assert_refused(x.item::<i32>().await, Code::InvalidDimensions, "[2, 3]");
        assert_refused(x.subscript("0, 0").unwrap().item::<f32>().await, Code::DtypeMismatch, "float32");
    }

    async fn the_named_views_equal_their_plain_forms() {
        let x = gpu().await.zeros(&[2, 1, 6, 1], DType::Uint8).unwrap();
        let [halves, parts, rows] = [x.split(2, 2), x.split_sizes(&[1, 5], -2), x.unbind(0)].map(Result::unwrap);
        assert_eq!([halves.len(), parts.len(), rows.len()], [2; 3]);
        for (named, plain) in [
            (x.transpose(0, -2), x.permute(&[2, 1, 0, 3])),
            (x.flatten(1, -1), x.reshape(&[2, 6])),
            (x.flip_axes(Some(&[0, 2])), x.subscript("::-1, :, ::-1")),
            (x.flip_axes(None), x.flip(0).unwrap().flip(2)),
            (x.squeeze_axes(&[1, -1]), x.squeeze(None)),
            (x.subscript("[1, None, ...]"), x.slice(&[1.into(), Slice::NewAxis])),
            (x.subscript("..., None"), x.unsqueeze(-1)),
            (Ok(halves[1].clone()), x.subscript(":, :, 3:")),
            (Ok(parts[1].clone()), x.subscript(":, :, 1:")),
            (Ok(rows[1].clone()), x.subscript("1")),
        ] {
            let (named, plain) = (named.unwrap(), plain.unwrap());
            assert!(named.equals(&plain), "{named} with {:?} is not {plain} with {:?}", named.strides(), plain.strides());
        }
        assert_eq!([&x, &rows[1], &halves[0]].map(|view| view.is_contiguous()), [true, true, false]);
    }

    async fn tile_and_roll_go_between_any_views() {
        let rng = &mut Rng::with_seed(21);
        for (dtype, limits) in [(DType::Int8, TINY), (DType::Float32, Limits::DEFAULT), (DType::Int64, Limits::DEFAULT)] {
            let gpu = gpu_with(limits).await;
            for rank in [1, 2, 3, 6] {
                let shape: Vec<usize> = (0..rank).map(|_| rng.usize(2..=(12 / rank).max(3))).collect();
                let (from, to) = (place(&gpu, rng, &shape, dtype), place(&gpu, rng, &shape, dtype));
                let (source, values, out) = (&from.view.source, from.values(), Some(&to.view.source));
                let shifts: Vec<i64> = shape.iter().map(|&extent| rng.i64(1..extent as i64) - 2 * extent as i64).collect();
                let axes: Vec<i64> = (0..rank as i64).collect();
                let expected = (0..rank).fold(values.clone(), |array, axis| rolled(&array, axis, shifts[axis]));
                assert_reads(&source.roll(&shifts, Some(&axes), out).unwrap(), &expected, "roll").await;
                let flat = rolled(&line(values.items.clone()), 0, 5).reshape(&shape);
                assert_reads(&source.roll(&[5], None, out).unwrap(), &flat, "a flat roll").await;

                let repeats: Vec<usize> = (0..=rank).map(|_| rng.usize(1..3)).collect();
                let tiled: Vec<usize> = [1].iter().chain(&shape).zip(&repeats).map(|(extent, count)| extent * count).collect();
                let within = |index: &[usize]| index[1..].iter().zip(&shape).map(|(i, extent)| i % extent).collect::<Vec<_>>();
                let expected = Array::from_fn(&tiled, |index| values.at(&within(index)));
                assert_reads(&source.tile(&signed(&repeats), None).unwrap(), &expected, "tile").await;
            }
        }
    }

    async fn numbers_and_arrays_are_operands_and_leave_nothing_behind() {
        let gpu = gpu().await;
        let (x, long) = (gpu.zeros(&[2, 3], DType::Int16).unwrap(), gpu.zeros(&[40], DType::Int16).unwrap());
        let (before, counted): (_, Vec<i16>) = (gpu.memory().live_bytes, (0..40).collect());
        x.set(-7).unwrap();
        assert_eq!(x.add([1, 2, 3]).unwrap().read::<i16>().await.unwrap(), [-6, -5, -4, -6, -5, -4]);
        let program = gpu.record(|| long.set(&long.add(&counted[..])?)).unwrap();
        long.set(&counted[..]).unwrap();
        program.run().unwrap();
        assert_eq!(long.div(2).unwrap().read::<i16>().await.unwrap(), counted);
        drop(program);
        assert_refused(x.set([0.5]), Code::DtypeMismatch, "0.5");
        assert_refused(x.set(&counted[..]), Code::InvalidDimensions, "[40]");
        assert_eq!(gpu.memory().live_bytes, before);
    }

    async fn write_stream_fills_a_transposed_view_in_several_parts() {
        let (gpu, rng) = (gpu().await, &mut Rng::with_seed(22));
        let bytes = random_bytes(rng, 3 * 1001 * 1501 * 2);
        let x = gpu.zeros(&[1501, 3, 1001], DType::Bfloat16).unwrap().permute(&[1, 2, 0]).unwrap();
        x.write_stream(bytes[..7].chain(&bytes[7..])).await.unwrap();
        assert_same(&x.read_bytes().await.unwrap(), &bytes, "the stream");
    }

    async fn write_stream_refuses_the_wrong_length_and_passes_on_a_failure() {
        let x = gpu().await.from_slice(&[1u8, 2, 3], &[3]).unwrap();
        assert_refused(x.write_stream(&[0; 2][..]).await, Code::InvalidDimensions, "too few");
        assert_refused(x.write_stream(std::io::repeat(0)).await, Code::InvalidDimensions, "too many");
        assert_refused(x.write_stream(Broken).await, Code::InvalidArgument, "no more disk");
        x.subscript(":0").unwrap().write_stream(std::io::empty()).await.unwrap();
        x.subscript("1").unwrap().write_stream(&[9][..]).await.unwrap();
        assert_eq!(x.read::<u8>().await.unwrap(), [1, 9, 3]);
    }
}
