//! Random elements of the kinds that find faults.

use crate::harness::*;
use fastrand::Rng;
use restride::DType;
use restride::reference::Array;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Draw {
    /// Small whole numbers and both zeros, so many ties. Float arithmetic on a few of them is exact.
    Ties,
    /// As `Ties`, with a few of [`special_values`].
    Specials,
    /// Both zeros, with a few of [`special_values`].
    Sparse,
    /// Floats from -4 to 4, and any integers.
    Spread,
    /// Any bits, and so floats of any size.
    Bits,
}

/// The ends of an integer's range and their neighbours; or NaNs, infinities, zeros and the least subnormals.
pub fn special_values(dtype: DType) -> Vec<u128> {
    let top = 1 << (8 * width(dtype) - 1);
    match dtype {
        DType::Bool => vec![0, 1],
        _ if INTEGERS.contains(&dtype) => vec![0, 1, 2, bits(-1, dtype), bits(-2, dtype), top, top - 1, top + 1],
        _ => {
            let infinity = rounded(f64::INFINITY, dtype);
            [0, 1, infinity, infinity + 1, top - 1].into_iter().flat_map(|bits| [bits, bits | top]).collect()
        }
    }
}

impl Draw {
    pub fn array(self, rng: &mut Rng, shape: &[usize], dtype: DType) -> Array<u128> {
        let is_integer = INTEGERS.contains(&dtype);
        // From about every other element to about none, so that short and long lines both come with and without.
        let rarity = 2 << rng.u32(..=shape.iter().product::<usize>().max(1).ilog2());
        let small = |rng: &mut Rng| match rng.i64(-4..4) {
            -4 => rounded(-0.0, dtype),
            whole => bits(whole, dtype),
        };
        match self {
            _ if dtype == DType::Bool => {
                let usual = rng.bool();
                Array::from_fn(shape, |_| (usual != (rng.u32(..rarity) == 0)).into())
            }
            _ if !REAL.contains(&dtype) => random_array(rng, shape, dtype),
            Draw::Ties => Array::from_fn(shape, |_| small(rng)),
            Draw::Specials | Draw::Sparse => {
                let (specials, zeros) = (special_values(dtype), [0, rounded(-0.0, dtype)]);
                Array::from_fn(shape, |_| match rng.u32(..rarity) {
                    0 => one_of(rng, &specials),
                    _ if self == Draw::Sparse => one_of(rng, &zeros),
                    _ => small(rng),
                })
            }
            Draw::Spread if !is_integer => Array::from_fn(shape, |_| rounded(8.0 * rng.f64() - 4.0, dtype)),
            Draw::Spread | Draw::Bits => random_array(rng, shape, dtype),
        }
    }
}
