//! Layout changes on bytes, each from its index formula. Elements are `width` bytes wide.

use super::array::for_each_index;
use crate::error::{Result, ensure};

/// Copies one element at a time, and remembers whether any lay outside its buffer.
struct Mover<'a> {
    dst: &'a mut [u8],
    src: &'a [u8],
    width: usize,
    strayed: bool,
}

impl Mover<'_> {
    fn copy(&mut self, to: i64, from: i64) {
        let bytes = |element: i64| {
            let start = usize::try_from(element).ok()?.checked_mul(self.width)?;
            Some(start..start.checked_add(self.width)?)
        };
        match (bytes(to).and_then(|to| self.dst.get_mut(to)), bytes(from).and_then(|from| self.src.get(from))) {
            (Some(to), Some(from)) => to.copy_from_slice(from),
            _ => self.strayed = true,
        }
    }
}

fn moving(dst: &mut [u8], src: &[u8], width: usize, loops: impl FnOnce(&mut Mover)) -> Result<()> {
    let mut mover = Mover { dst, src, width, strayed: false };
    loops(&mut mover);
    ensure!(
        !mover.strayed,
        OutOfBounds,
        "the copy reaches outside {} source or {} destination elements",
        src.len() / width,
        mover.dst.len() / width
    );
    Ok(())
}

/// One side of a sub-tensor copy.
#[derive(Clone, Copy, Debug)]
pub struct Side<'a> {
    /// In elements.
    pub strides: &'a [i64],
    /// In elements.
    pub offset: i64,
}

/// `dst[to.offset + Σ iₖ·to.stridesₖ] = src[from.offset + Σ iₖ·from.stridesₖ]`
pub fn copy_tensor(dst: &mut [u8], to: Side, src: &[u8], from: Side, lengths: &[usize], width: usize) -> Result<()> {
    let rank = lengths.len();
    ensure!(
        to.strides.len() == rank && from.strides.len() == rank,
        InvalidDimensions,
        "each side needs {rank} strides"
    );
    let position = |side: Side, index: &[usize]| {
        side.offset + index.iter().zip(side.strides).map(|(&i, stride)| i as i64 * stride).sum::<i64>()
    };
    moving(dst, src, width, |mover| {
        for_each_index(lengths, |index| mover.copy(position(to, index), position(from, index)))
    })
}

/// Row-major `src` with axis `axes[k]` as axis `k`.
pub fn permute(src: &[u8], shape: &[usize], axes: &[usize], width: usize) -> Result<Vec<u8>> {
    let is_permutation = axes.len() == shape.len() && (0..shape.len()).all(|axis| axes.contains(&axis));
    ensure!(is_permutation, InvalidArgument, "{axes:?} is not a permutation of the axes of shape {shape:?}");
    let bytes = shape.iter().try_fold(width, |bytes, &extent| bytes.checked_mul(extent));
    ensure!(bytes == Some(src.len()), InvalidDimensions, "{} elements do not fill shape {shape:?}", src.len() / width);
    let lengths: Vec<usize> = axes.iter().map(|&axis| shape[axis]).collect();
    let stride = |shape: &[usize], axis: usize| shape[axis + 1..].iter().product::<usize>() as i64;
    let from: Vec<i64> = axes.iter().map(|&axis| stride(shape, axis)).collect();
    let to: Vec<i64> = (0..axes.len()).map(|axis| stride(&lengths, axis)).collect();
    let mut dst = vec![0; src.len()];
    copy_tensor(&mut dst, Side { strides: &to, offset: 0 }, src, Side { strides: &from, offset: 0 }, &lengths, width)?;
    Ok(dst)
}

/// Pairs each position of the small side with its position in the large one.
fn for_each_pair([images, channels, height, width]: [i64; 4], [sh, sw]: [i64; 2], mut visit: impl FnMut(i64, i64)) {
    let (h, w) = (height / sh, width / sw);
    for c in 0..channels {
        for n in 0..images {
            for y in 0..h {
                for x in 0..w {
                    visit(((c * images + n) * h + y) * w + x, ((n * channels + c) * height + y * sh) * width + x * sw);
                }
            }
        }
    }
}

/// `small[c, n, y, x] = large[n, c, y·sh, x·sw]`, for a large side of `shape` and a positive stride.
pub fn nchw_to_cnhw(small: &mut [u8], large: &[u8], shape: [i64; 4], stride: [i64; 2], width: usize) -> Result<()> {
    moving(small, large, width, |mover| for_each_pair(shape, stride, |small, large| mover.copy(small, large)))
}

/// `large[n, c, y·sh, x·sw] = small[c, n, y, x]`, for a large side of `shape` and a positive stride.
pub fn cnhw_to_nchw(large: &mut [u8], small: &[u8], shape: [i64; 4], stride: [i64; 2], width: usize) -> Result<()> {
    moving(large, small, width, |mover| for_each_pair(shape, stride, |small, large| mover.copy(large, small)))
}

/// `b[k·m·ldb + j + i·ldb] = a[k·n·lda + i + j·lda]`
pub fn transpose_batched(a: &[u8], b: &mut [u8], [m, n, lda, ldb, batch]: [i64; 5], width: usize) -> Result<()> {
    moving(b, a, width, |mover| {
        for k in 0..batch {
            for i in 0..m {
                for j in 0..n {
                    mover.copy(k * m * ldb + j + i * ldb, k * n * lda + i + j * lda);
                }
            }
        }
    })
}
