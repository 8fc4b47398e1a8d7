//! MIOpen's and rocFFT's layout changes, as pairs of views.

use crate::error::{Result, ensure, error};
use crate::layout::{Layout, element_count};
use crate::source::Expr;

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
    ensure!(shape.len() == 4, InvalidDimensions, "shape {shape:?} does not have 4 axes");
    ensure!(stride[0] > 0 && stride[1] > 0, InvalidArgument, "the stride {stride:?} is not positive");
    Ok(())
}

/// The elements of `[N, C, H, W]` that the small side holds, as `[C, N, H / sh, W / sw]`.
pub(crate) fn small_side(large: &Expr, [sh, sw]: [i64; 2]) -> Result<Expr> {
    check_image(&large.shape, [sh, sw])?;
    let (h, w) = (large.shape[2] / sh, large.shape[3] / sw);
    large.rearrange(&|layout| layout.narrow(2, 0, h, sh).narrow(3, 0, w, sw).permute(&[1, 0, 2, 3]))
}

/// The shape of the least large side that holds a small one.
pub(crate) fn large_shape(small: &Expr, [sh, sw]: [i64; 2]) -> Result<[i64; 4]> {
    let shape = &small.shape;
    check_image(shape, [sh, sw])?;
    Ok([shape[1], shape[0], shape[2].saturating_mul(sh), shape[3].saturating_mul(sw)])
}

impl Matrices {
    /// Both tensors as `[batch, m, n]`.
    pub(crate) fn views(&self, a: &Expr, b: &Expr) -> Result<[Expr; 2]> {
        let Matrices { m, n, lda, ldb, batch } = *self;
        let what = format_args!("{batch} matrices of m = {m} by n = {n}");
        let is_valid = m >= 0 && n >= 0 && batch >= 0 && lda >= m && ldb >= n;
        ensure!(
            is_valid,
            InvalidDimensions,
            "{what} do not go with lda = {lda} and ldb = {ldb}: lda must be at least m, and ldb at least n"
        );
        element_count(&[batch, m, n])?;
        let matrices = |name: &str, tensor: &Expr, strides: [i64; 3]| {
            let (view, size) = (tensor.view()?, tensor.size());
            ensure!(
                view.layout.is_dense(),
                InvalidArgument,
                "{name}, of {}, is not dense; call copy() first",
                view.layout
            );
            let layout =
                Layout::new(&[batch, m, n], Some(&strides), 0).ok().filter(|layout| layout.check_within(size).is_ok());
            let layout = layout.ok_or_else(|| {
                error!(
                    InvalidDimensions,
                    "{name} has {size} elements, too few for {what} with lda = {lda} and ldb = {ldb}"
                )
            })?;
            Ok(view.with_layout(Layout { offset: view.layout.offset, ..layout }).expr())
        };
        Ok([matrices("a", a, [n.saturating_mul(lda), 1, lda])?, matrices("b", b, [m.saturating_mul(ldb), ldb, 1])?])
    }
}
