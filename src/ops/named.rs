//! MIOpen's and rocFFT's layout changes, as pairs of views.

use super::Product;
use crate::error::{List, Result, ensure};
use crate::gpu::Context;
use crate::layout::Layout;
use crate::source::Expr;
use std::rc::Rc;
use wgpu::BufferUsages;

/// A batch of column-major `m`×`n` matrices in A, and of their transposes in B.
#[derive(Clone, Copy, Debug)]
pub struct Matrices {
    /// The rows of each matrix in A.
    pub m: i64,
    /// The columns of each matrix in A.
    pub n: i64,
    /// The distance between A's columns, at least `m`.
    pub lda: i64,
    /// The distance between B's columns, at least `n`.
    pub ldb: i64,
    /// The number of matrices.
    pub batch: i64,
}

fn check_image(shape: &[i64], stride: [i64; 2]) -> Result<()> {
    ensure!(shape.len() == 4, InvalidDimensions, "shape {} does not have 4 axes", List(shape));
    ensure!(stride[0] > 0 && stride[1] > 0, InvalidArgument, "the stride {} is not positive", List(&stride));
    Ok(())
}

/// The elements of `[N, C, H, W]` that the small side holds, as `[C, N, H / sh, W / sw]`.
fn small_side(large: &Expr, [sh, sw]: [i64; 2]) -> Result<Expr> {
    check_image(&large.shape, [sh, sw])?;
    let (h, w) = (large.shape[2] / sh, large.shape[3] / sw);
    large.rearrange(&|layout| layout.narrow(2, 0, h, sh).narrow(3, 0, w, sw).permute(&[1, 0, 2, 3]))
}

impl Context {
    pub fn nchw_to_cnhw(self: &Rc<Self>, large: &Expr, stride: [i64; 2], out: Option<&Expr>) -> Result<Expr> {
        self.store(&small_side(large, stride)?, out)
    }

    pub fn cnhw_to_nchw(self: &Rc<Self>, small: &Expr, stride: [i64; 2], out: Option<&Expr>) -> Result<Expr> {
        check_image(&small.shape, stride)?;
        let scatter = |large: &Expr| self.store(small, Some(&small_side(large, stride)?)).map(drop);
        if let Some(out) = out {
            return scatter(out).map(|()| out.clone());
        }
        let (shape, [sh, sw]) = (&small.shape, stride);
        let shape = [shape[1], shape[0], shape[2].saturating_mul(sh), shape[3].saturating_mul(sw)];
        let large = self.new_view(&shape, small.dtype(), BufferUsages::empty(), stride != [1, 1])?;
        self.keep_if(&large, scatter(&large.expr()))
    }

    /// The source in a new tensor, or in an `out` of exactly its shape.
    pub(super) fn store(self: &Rc<Self>, source: &Expr, out: Option<&Expr>) -> Result<Expr> {
        self.fill(Product { shape: &source.shape, dtype: source.dtype(), out }, &|dst| self.run_set(dst, source))
    }

    pub fn transpose_batched(
        self: &Rc<Self>,
        a: &Expr,
        b: &Expr,
        Matrices { m, n, lda, ldb, batch }: Matrices,
    ) -> Result<()> {
        let valid = m >= 0 && n >= 0 && batch >= 0 && lda >= m && ldb >= n;
        ensure!(
            valid,
            InvalidDimensions,
            "{batch} matrices of m = {m} by n = {n} do not go with lda = {lda} and ldb = {ldb}"
        );
        let matrices = |name: &str, tensor: &Expr, strides: [i64; 3]| {
            let view = tensor.view()?;
            ensure!(view.layout.is_dense(), InvalidArgument, "{name}, of {}, is not dense", view.layout);
            crate::layout::element_count(&[batch, m, n])?;
            let layout = Layout::new(&[batch, m, n], Some(&strides), 0)
                .ok()
                .filter(|layout| layout.check_within(tensor.size()).is_ok());
            ensure!(
                layout.is_some(),
                InvalidDimensions,
                "{name} has {} elements, too few for {batch} matrices of {m} by {n} with lda = {lda} and ldb = {ldb}",
                tensor.size()
            );
            Ok(view
                .with_layout(Layout { offset: view.layout.offset, ..layout.unwrap_or_else(|| Layout::flat(&[])) })
                .expr())
        };
        let source = matrices("a", a, [n.saturating_mul(lda), 1, lda])?;
        self.set(&matrices("b", b, [m.saturating_mul(ldb), ldb, 1])?, &source)
    }
}
