//! The CPU reference, for the package's `restride/reference` entry. Buffers are bytes.

use crate::error::{Result, ensure};
use crate::reference::{self, Side};
use wasm_bindgen::prelude::*;

fn signed(numbers: &[f64]) -> Vec<i64> {
    numbers.iter().map(|&number| number as i64).collect()
}

fn counts(numbers: &[f64]) -> Result<Vec<usize>> {
    let product: f64 = numbers.iter().map(|number| number.max(1.0)).product();
    ensure!(
        product <= u32::MAX.into() && numbers.iter().all(|&number| number >= 0.0),
        InvalidArgument,
        "{:?} is negative or too large",
        signed(numbers)
    );
    Ok(numbers.iter().map(|&number| number as usize).collect())
}

fn fixed<const N: usize>(numbers: &[f64]) -> Result<[i64; N]> {
    ensure!(
        numbers.len() == N && numbers.iter().all(|&number| number >= 0.0),
        InvalidArgument,
        "{:?} is not {N} counts",
        signed(numbers)
    );
    Ok(std::array::from_fn(|k| numbers[k] as i64))
}

#[wasm_bindgen]
pub fn permute(src: &[u8], shape: &[f64], axes: &[f64], width: usize) -> Result<Vec<u8>> {
    let axes: Vec<usize> = signed(axes)
        .iter()
        .map(|&axis| usize::try_from(if axis < 0 { axis + shape.len() as i64 } else { axis }).unwrap_or(usize::MAX))
        .collect();
    reference::permute(src, &counts(shape)?, &axes, width)
}

/// Each side is its offset, and then its strides.
#[wasm_bindgen]
pub fn copy_tensor(
    mut dst: Vec<u8>,
    to: &[f64],
    src: &[u8],
    from: &[f64],
    lengths: &[f64],
    width: usize,
) -> Result<Vec<u8>> {
    let (to, from) = (signed(to), signed(from));
    reference::copy_tensor(
        &mut dst,
        Side { strides: &to[1..], offset: to[0] },
        src,
        Side { strides: &from[1..], offset: from[0] },
        &counts(lengths)?,
        width,
    )?;
    Ok(dst)
}

#[wasm_bindgen]
pub fn swap_batch_and_channels(
    mut dst: Vec<u8>,
    src: &[u8],
    shape: &[f64],
    stride: &[f64],
    forward: bool,
    width: usize,
) -> Result<Vec<u8>> {
    counts(shape)?;
    let stride = fixed(stride)?;
    ensure!(!stride.contains(&0), InvalidArgument, "the stride {stride:?} is not positive");
    (if forward { reference::nchw_to_cnhw } else { reference::cnhw_to_nchw })(
        &mut dst,
        src,
        fixed(shape)?,
        stride,
        width,
    )?;
    Ok(dst)
}

#[wasm_bindgen]
pub fn transpose_batched(a: &[u8], mut b: Vec<u8>, sizes: &[f64], width: usize) -> Result<Vec<u8>> {
    let [m, n, _, _, batch] = fixed(sizes)?;
    counts(&[m as f64, n as f64, batch as f64])?;
    reference::transpose_batched(a, &mut b, fixed(sizes)?, width)?;
    Ok(b)
}
