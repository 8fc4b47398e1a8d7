//! Tensors into textures and out of them. The row padding of a copy stays inside this file.

use super::{Job, Operation, Outline};
use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::layout::Layout;
use crate::limits::{Limits, ceil_div};
use crate::plan::Plan;
use crate::recording::{Command, TextureCopy};
use crate::source::{Expr, Memory, View};
use crate::texel::{Region, Texel, TexturePart, TextureShape};

/// The source as `[depth, height, width, channels]`.
pub(super) fn as_volume(source: &Expr, is_volume: bool) -> Result<Expr> {
    match source.shape[..] {
        [height, width] => source.reshape(&[1, height, width, 1]),
        [depth, height, width] if is_volume => source.reshape(&[depth, height, width, 1]),
        [height, width, channels] => source.reshape(&[1, height, width, channels]),
        [_, _, _, _] => Ok(source.clone()),
        ref shape => Err(error!(
            InvalidDimensions,
            "shape {shape:?} is not [height, width], with a depth before or channels after"
        )),
    }
}

/// Refuses texels that a format cannot hold. Three channels go into four, with an opaque alpha.
fn check_fits(texels: &Expr, texel: Texel) -> Result<()> {
    let (name, dtype, channels) = (texel.name(), texel.dtype(), texels.shape[3]);
    ensure!(!name.starts_with("depth32"), Unsupported, "WebGPU cannot copy into {name}");
    ensure!(
        dtype == texels.dtype(),
        DtypeMismatch,
        "{name} holds {dtype}, not {}; cast the source first",
        texels.dtype()
    );
    let fits = texel.channels() == channels + i64::from(channels == 3);
    ensure!(
        fits,
        InvalidDimensions,
        "{name} has {} channels, not {channels}; slice or pad the last axis",
        texel.channels()
    );
    Ok(())
}

/// A temporary for a texture's texels, whose rows are as far apart as a copy needs; and the copy out of it.
fn padded_rows(plan: &mut Plan, part: TexturePart) -> (View, TextureCopy) {
    let ([depth, height, width, channels], dtype) = (part.shape.extents(), part.shape.texel.dtype());
    let row_bytes = (width * channels * dtype.width() + 255) & -256;
    let pitch = row_bytes / dtype.width();
    let layout =
        Layout { shape: part.shape.extents().into(), strides: vec![height * pitch, pitch, channels, 1], offset: 0 };
    let rows = plan.temporary(dtype, &[depth, height, pitch]).with_layout(layout);
    (rows, TextureCopy { part, first_byte: 0, row_bytes, into_texture: false })
}

/// Fills part of a texture with what `fill` writes to a view of its texels.
pub(super) fn fill_texture(
    plan: &mut Plan,
    texture: Memory,
    part: TexturePart,
    fill: &dyn Fn(&mut Plan, &View) -> Result<()>,
) -> Result<()> {
    let (rows, copy) = padded_rows(plan, part);
    fill(plan, &rows)?;
    plan.recording.commands.push(Command::CopyTexture {
        texture,
        rows: rows.memory,
        copy: TextureCopy { into_texture: true, ..copy },
    });
    Ok(())
}

/// A temporary copy of part of a texture, in its tensor's shape.
pub(super) fn texels_of(plan: &mut Plan, texture: Memory, part: TexturePart) -> Result<Expr> {
    let (rows, copy) = padded_rows(plan, part);
    plan.recording.commands.push(Command::CopyTexture { texture, rows: rows.memory, copy });
    rows.expr().reshape(&part.shape.tensor_shape())
}

/// A temporary copy of 2-D textures of one height, from left to right.
#[cfg(all(target_arch = "wasm32", feature = "js"))]
pub(super) fn texels_side_by_side(plan: &mut Plan, textures: &[&Expr], shapes: &[TextureShape]) -> Result<Expr> {
    let width = shapes.iter().map(|shape| shape.size[2]).sum();
    let (rows, mut copy) = padded_rows(plan, TextureShape::flat(shapes[0].size[1], width, shapes[0].texel).into());
    for (texture, &shape) in textures.iter().zip(shapes) {
        copy.part = shape.into();
        plan.recording.commands.push(Command::CopyTexture { texture: texture.memory(), rows: rows.memory, copy });
        copy.first_byte += shape.bytes() / shape.size[1];
    }
    rows.expr().reshape(&rows.layout.shape[1..])
}

/// Fills a texture, the first operand, from a source of its size.
#[derive(Hash)]
pub(crate) struct WriteTexture(pub TexturePart);

impl WriteTexture {
    /// For a new texture: by default the plainest format that fits the dtype and channels.
    pub fn for_source(source: &Expr, format: Option<&str>, is_volume: bool) -> Result<WriteTexture> {
        let is_volume = is_volume || source.shape.len() == 4 || source.shape.get(2).is_some_and(|&last| last > 4);
        let texels = as_volume(source, is_volume)?;
        let texel = match format {
            Some(name) => Texel::named(name)?,
            None => Texel::find(&|texel| check_fits(&texels, texel).is_ok()).ok_or_else(|| {
                error!(
                    Unsupported,
                    "no texture format has {} channels of {}; cast it, or give it 1, 2 or 4 channels",
                    texels.shape[3],
                    texels.dtype()
                )
            })?,
        };
        check_fits(&texels, texel)?;
        Ok(WriteTexture(
            TextureShape { size: [texels.shape[0], texels.shape[1], texels.shape[2]], texel, is_volume }.into(),
        ))
    }

    /// For a texture that exists. Without a size, a region has the source's.
    pub fn for_region(
        source: &Expr,
        texture: TextureShape,
        mip_levels: u32,
        region: Option<Region>,
    ) -> Result<WriteTexture> {
        let mut region = match region {
            Some(region) => region,
            None => return Ok(WriteTexture(texture.into())),
        };
        if region.size.is_none() {
            // Three axes are a volume in a texture with a depth, unless the last is its channels.
            let channels = texture.texel.channels();
            let has_channels = source.shape.last().is_some_and(|&last| last + i64::from(last == 3) == channels);
            let texels =
                as_volume(source, (texture.is_volume || texture.size[0] > 1) && channels == 1 && !has_channels)?;
            region.size = Some([texels.shape[2], texels.shape[1], texels.shape[0]]);
        }
        region.within(texture, mip_levels).map(WriteTexture)
    }

    pub(super) fn store(&self, plan: &mut Plan, texture: Memory, source: &Expr) -> Result<()> {
        let TextureShape { size, texel, is_volume } = self.0.shape;
        let texels = as_volume(source, size[0] > 1 || source.shape == size && (is_volume || texel.channels() == 1))?;
        let (given, wanted) = (&source.shape, self.0.shape.extents());
        ensure!(
            texels.shape[..3] == size,
            InvalidDimensions,
            "shape {given:?} does not match a texture of {wanted:?}; to fill a part, give an origin"
        );
        check_fits(&texels, texel)?;
        let opaque = match (texel.sampled_as(), texel.dtype()) {
            ("f32", DType::Uint8) => 255,
            ("f32", DType::Int8) => 127,
            ("f32", DType::Uint16) => 65535,
            ("f32", DType::Int16) => 32767,
            _ => 1,
        };
        if texels.size() == 0 {
            return Ok(());
        }
        fill_texture(plan, texture, self.0, &|plan, rows| {
            let given = texels.shape[3];
            plan.assign(&rows.narrow(3, 0, given, 1), &texels);
            plan.set(&rows.narrow(3, given, texel.channels() - given, 1), &texels.scalar(opaque)?)
        })
    }
}

impl Job for WriteTexture {
    fn record(&self, plan: &mut Plan, operands: &[&Expr]) -> Result<()> {
        plan.recording.replaces = self.0.is_whole;
        self.store(plan, operands[0].memory(), operands[1])
    }
}

/// Its source is a texture.
#[derive(Hash)]
pub(crate) struct ReadTexture(pub TexturePart);

impl Operation for ReadTexture {
    fn outline(&self, _: &[&Expr]) -> Result<Outline> {
        Ok(Outline { shape: self.0.shape.tensor_shape(), dtype: self.0.shape.texel.dtype() })
    }

    fn fill(&self, plan: &mut Plan, dst: &View, sources: &[&Expr]) -> Result<()> {
        if dst.layout.size() == 0 {
            return Ok(());
        }
        let texels = texels_of(plan, sources[0].memory(), self.0)?;
        plan.set(dst, &texels)
    }
}

/// Fills a texture iterator, the first operand: 16 bytes a texel, in rows of a power of two.
#[derive(Hash)]
pub(crate) struct BindTexture(pub TextureShape);

impl BindTexture {
    pub fn for_source(source: &Expr, limits: &Limits) -> Result<BindTexture> {
        let bytes = source.bytes();
        ensure!(bytes <= 1 << 30, LimitExceeded, "{bytes} bytes are past the limit of 2^30 in a texture iterator");
        let (texels, mut width) = (ceil_div(bytes, 16).max(1), 16);
        while width * width < texels && 2 * width <= limits.texture_side {
            width *= 2;
        }
        Ok(BindTexture(TextureShape::flat(ceil_div(texels, width), width, Texel::named("rgba32uint")?)))
    }
}

impl Job for BindTexture {
    fn record(&self, plan: &mut Plan, operands: &[&Expr]) -> Result<()> {
        let source = operands[1];
        let fill =
            |plan: &mut Plan, rows: &View| plan.set(&View::dense(rows.memory, source.dtype(), &source.shape), source);
        fill_texture(plan, operands[0].memory(), self.0.into(), &fill)
    }
}
