//! Parts of textures, at any mip level.

use crate::cases::{Case, cases};
use crate::draw::Draw;
use crate::harness::*;
use restride::reference::Array;
use restride::wgpu::{Extent3d, Texture, TextureDescriptor, TextureDimension, TextureFormat, TextureUsages};
use restride::{Code, DType, Gpu, Region};

const FORMATS: [(TextureFormat, DType, usize); 5] = [
    (TextureFormat::R8Unorm, DType::Uint8, 1),
    (TextureFormat::Rg8Sint, DType::Int8, 2),
    (TextureFormat::Rgba8Unorm, DType::Uint8, 4),
    (TextureFormat::R16Uint, DType::Uint16, 1),
    (TextureFormat::Rgba32Uint, DType::Uint32, 4),
];

/// It has three mip levels.
fn texture(gpu: &Gpu, [width, height, depth]: [u32; 3], dimension: TextureDimension, format: TextureFormat) -> Texture {
    gpu.device().create_texture(&TextureDescriptor {
        label: None,
        size: Extent3d { width, height, depth_or_array_layers: depth },
        mip_level_count: 3,
        sample_count: 1,
        dimension,
        format,
        usage: TextureUsages::COPY_SRC | TextureUsages::COPY_DST,
        view_formats: &[],
        texture_binding_view_dimension: None,
    })
}

/// A part of a level of `[height, width, channels]`, with a depth before or not: its region, and its first index and shape.
fn part(case: &mut Case, level: &[usize], mip_level: usize) -> (Region, Vec<usize>, Vec<usize>) {
    let (mut first, mut shape) = (vec![0; level.len()], level.to_vec());
    let (mut origin, mut size) = ([0; 3], [1; 3]);
    for (side, axis) in (0..level.len() - 1).rev().enumerate() {
        shape[axis] = case.rng.usize(1..=level[axis]);
        first[axis] = case.rng.usize(..=level[axis] - shape[axis]);
        (origin[side], size[side]) = (first[axis] as i64, shape[axis] as i64);
    }
    (Region { origin, size: Some(size), mip_level: mip_level as u32 }, first, shape)
}

gpu_tests! {
    async fn a_region_is_written_and_read_and_nothing_else_changes() {
        for mut case in cases(10).await {
            let (format, dtype, channels) = FORMATS[case.seed as usize % 5];
            let (dimension, depth) =
                case.one_of(&[(TextureDimension::D2, 1), (TextureDimension::D2, 3), (TextureDimension::D3, 6)]);
            let texture = texture(&case.gpu, [case.rng.u32(4..70), case.rng.u32(4..12), depth], dimension, format);
            let mut levels: Vec<Array<u128>> = (0..3)
                .map(|level| {
                    let size = texture.size().mip_level_size(level, dimension);
                    let shape =
                        [size.depth_or_array_layers as usize, size.height as usize, size.width as usize, channels];
                    Array::from_fn(&shape[usize::from(depth == 1)..], |_| 0)
                })
                .collect();

            for level in [0, 1, 0, 2] {
                let (region, first, shape) = part(&mut case, &levels[level].shape, level);
                let written = case.view(&shape, dtype, Draw::Bits).mirrored();
                // Without a size, the default region asks for the whole texture.
                let is_implied = case.rng.bool() && (level > 0 || region.origin != [0; 3]);
                let given = Region { size: region.size.filter(|_| !is_implied), ..region };
                written.source.write_texture_region(&texture, given).unwrap_or_else(|error| panic!("{case}: {error}"));
                levels[level] = Array::from_fn(&levels[level].shape, |index| {
                    let within: Vec<usize> =
                        index.iter().zip(&first).map(|(i, first)| i.wrapping_sub(*first)).collect();
                    let is_inside = within.iter().zip(&shape).all(|(i, extent)| i < extent);
                    if is_inside { written.array.at(&within) } else { levels[level].at(index) }
                });
            }

            for (level, texels) in levels.iter().enumerate() {
                let whole = case.gpu.from_texture_region(
                    &texture,
                    Region { mip_level: level as u32, ..Default::default() },
                    None,
                );
                assert_reads(&whole.unwrap(), texels, &format!("{case}: level {level} of {format:?} {dimension:?}"))
                    .await;
                let (region, first, shape) = part(&mut case, &texels.shape, level);
                let mut out = case.view(&shape, dtype, Draw::Bits);
                case.gpu
                    .from_texture_region(&texture, region, Some(&out.view.source))
                    .unwrap_or_else(|error| panic!("{case}: {error}"));
                out.expect(&Array::from_fn(&shape, |index| {
                    texels.at(&index.iter().zip(&first).map(|(i, first)| i + first).collect::<Vec<_>>())
                }));
                out.assert_intact(&format!("{case}: {shape:?} from {first:?} of level {level}")).await;
            }
        }
    }

    async fn a_region_must_lie_inside_its_level() {
        let gpu = gpu().await;
        let texture = texture(&gpu, [8, 4, 1], TextureDimension::D2, TextureFormat::R8Unorm);
        let ones = gpu.constant(1, &[2, 3, 1], DType::Uint8).unwrap();
        let at = |origin, mip_level| Region { origin, size: Some([3, 2, 1]), mip_level };
        for (region, code) in [
            (at([6, 0, 0], 0), Code::OutOfBounds),
            (at([2, 0, 0], 1), Code::OutOfBounds),
            (at([0, 0, 1], 0), Code::OutOfBounds),
            (at([0, -1, 0], 0), Code::OutOfBounds),
            (at([0; 3], 3), Code::OutOfBounds),
        ] {
            assert_refused(ones.write_texture_region(&texture, region), code, "");
            assert_refused(gpu.from_texture_region(&texture, region, None), code, "");
        }
        assert_eq!(gpu.from_texture(&texture, None).unwrap().read::<u8>().await.unwrap(), [0; 32]);
    }
}
