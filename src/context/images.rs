//! Images and canvases, whose pixels only the browser can reach.

use super::{Context, Target};
use crate::dtype::DType;
use crate::error::Result;
use crate::ops::draw::{Draw, premultiplied_pixels};
use crate::ops::image::FromImage;
use crate::source::Expr;
use crate::texel::{Texel, TextureShape};
use wgpu::TextureUsages;

impl Context {
    /// `upload` copies the image, of the given height and width, into an rgba8unorm texture.
    pub fn read_image(
        &self,
        [height, width]: [i64; 2],
        upload: &dyn Fn(&wgpu::Texture) -> Result<()>,
        operation: FromImage,
        target: Target,
    ) -> Result<Expr> {
        self.state().refuse_in_program("fromImage")?;
        let shape = TextureShape::flat(height, width, Texel::named("rgba8unorm")?);
        let memory = self.state().allocate_texture(shape, TextureUsages::RENDER_ATTACHMENT, true)?;
        self.with_scratch(Expr::texture(memory, &shape.tensor_shape(), DType::Uint8), |image| {
            self.state().fill_texture(&memory, upload)?;
            self.produce(operation, &[image], target)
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
