//! What a result's elements may be, where float arithmetic leaves some room.

use crate::harness::*;
use restride::reference::{self, Array};
use restride::{DType, Source};

#[derive(Clone, Copy, Debug)]
pub enum Allowed {
    Bits(u128),
    AnyNan,
    Between(f64, f64),
}

impl Allowed {
    /// These bits, but a NaN may have any payload.
    pub fn computed(bits: u128, dtype: DType) -> Allowed {
        if reference::is_nan(bits, dtype) { Allowed::AnyNan } else { Allowed::Bits(bits) }
    }

    /// What a number within `slack` of `value` rounds to. A float32 subnormal may be flushed.
    pub fn near(value: f64, slack: f64, dtype: DType) -> Allowed {
        let slack = if value.is_finite() { slack + f64::from(f32::MIN_POSITIVE) } else { 0.0 };
        let [low, high] = [-slack, slack].map(|by| reference::to_f64(reference::level(value + by, dtype), dtype));
        if value.is_nan() { Allowed::AnyNan } else { Allowed::Between(low, high) }
    }

    fn admits(self, got: u128, dtype: DType) -> bool {
        match self {
            Allowed::Bits(bits) => got == bits,
            Allowed::AnyNan => reference::is_nan(got, dtype),
            Allowed::Between(low, high) => (low..=high).contains(&reference::to_f64(got, dtype)),
        }
    }
}

/// Each element as a float64, in which the reference does not round.
pub fn widened(array: &Array<u128>, dtype: DType) -> Array<u128> {
    array.map(|bits| reference::cast(bits, dtype, DType::Float64))
}

pub fn real(float64: u128) -> f64 {
    reference::to_f64(float64, DType::Float64)
}

pub async fn assert_allowed<Kind>(source: &Source<Kind>, expected: &Array<Allowed>, what: &str) {
    assert_eq!(source.shape(), signed(&expected.shape), "{what}");
    let (dtype, bytes) = (source.dtype(), source.read_bytes().await.unwrap_or_else(|error| panic!("{what}: {error}")));
    for (at, (got, allowed)) in elements(&bytes, dtype).into_iter().zip(&expected.items).enumerate() {
        let value = || REAL.contains(&dtype).then(|| reference::to_f64(got, dtype));
        assert!(allowed.admits(got, dtype), "{what}: item {at} is {got:x}, or {:?}, not {allowed:x?}", value());
    }
}
