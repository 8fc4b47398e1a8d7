//! Images and canvases, whose pixels only the browser can reach.

use super::{Context, Target};
use crate::dtype::DType;
use crate::error::Result;
use crate::ops::Operation;
use crate::ops::draw::{Draw, premultiplied_pixels};
use crate::ops::image::FromImage;
use crate::source::Expr;
use crate::texel::{Texel, TextureShape};
use wgpu::TextureUsages;

/// Copies the part of an image from a left and a top into an rgba8unorm texture.
pub(crate) type Upload<'a> = &'a dyn Fn(&wgpu::Texture, [i64; 2]) -> Result<()>;

impl Context {
    /// The image goes through textures that each fit the device, in rows that each fit a buffer.
    pub fn read_image(&self, upload: Upload, mut operation: FromImage, target: Target) -> Result<Expr> {
        self.state().refuse_in_program("fromImage")?;
        let ([height, width], limits, texel) = (operation.image, &self.0.device.limits, Texel::named("rgba8unorm")?);
        operation.placement()?;
        let (tile_width, tile_height) =
            (limits.texture_side & -64, limits.texture_side.min(limits.buffer_bytes / (4 * width + 256)).max(1));
        let mut corners = Vec::new();
        for top in (0..height).step_by(tile_height as usize) {
            for left in (0..width).step_by(tile_width as usize) {
                operation.tiles.push(TextureShape::flat(
                    tile_height.min(height - top),
                    tile_width.min(width - left),
                    texel,
                ));
                corners.push([left, top]);
            }
        }
        operation.outline(&[])?;

        let mut tiles = Vec::new();
        let uploaded = operation.tiles.iter().zip(corners).try_for_each(|(&shape, corner)| {
            let memory = self.state().allocate_texture(
                shape,
                TextureUsages::RENDER_ATTACHMENT | TextureUsages::STORAGE_BINDING,
                true,
            )?;
            tiles.push(Expr::texture(memory, &shape.tensor_shape(), DType::Uint8));
            self.state().fill_texture(&memory, &|texture| upload(texture, corner))
        });
        let made = uploaded.and_then(|()| self.produce(operation, &tiles.iter().collect::<Vec<_>>(), target));
        tiles.iter().for_each(|tile| self.state().release(tile.memory().id, false));
        made
    }

    pub fn read_texture_as_image(&self, texture: &wgpu::Texture, operation: FromImage, target: Target) -> Result<Expr> {
        let (texture, shape) = self.borrow_texture(texture, TextureUsages::COPY_SRC)?;
        self.with_scratch(texture, |texture| {
            self.produce(FromImage { tiles: vec![shape], ..operation }, &[texture], target)
        })
    }

    /// `canvas` gives an rgba8unorm texture of the source's size. It is called only once the source is known to be drawable.
    pub fn draw(&self, source: &Expr, canvas: &dyn Fn() -> Result<wgpu::Texture>) -> Result<()> {
        self.state().refuse_in_program("draw")?;
        let pixels = premultiplied_pixels(source, self.0.device.limits.texture_side)?;
        let (texture, _) = self.borrow_texture(&canvas()?, TextureUsages::COPY_DST)?;
        let draw = Draw { height: source.shape[0], width: source.shape[1] };
        self.with_scratch(texture, |texture| self.state().run(&draw, &[texture, &pixels]))
    }
}
