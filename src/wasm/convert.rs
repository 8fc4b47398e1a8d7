//! Between JavaScript's values and ours. TypeScript has already checked their types.

use crate::error::{Result, error};
use crate::scalar::Scalar;
use js_sys::{Array, Function, Promise};
use wasm_bindgen::prelude::*;

pub(super) fn integers(numbers: &[f64]) -> Vec<i64> {
    numbers.iter().map(|&number| number as i64).collect()
}

pub(super) fn numbers(integers: &[i64]) -> Vec<f64> {
    integers.iter().map(|&integer| integer as f64).collect()
}

/// A number, a BigInt, or `[real, imaginary]`.
pub(super) fn scalar(value: &JsValue) -> Scalar {
    if let Some(number) = value.as_f64() {
        return Scalar::Float(number);
    }
    if value.is_bigint() {
        return Scalar::Int(i128::try_from(value.clone()).expect("TypeScript passes BigInts of 64 bits"));
    }
    let part = |index| value.unchecked_ref::<Array>().get(index).as_f64().unwrap_or(f64::NAN);
    Scalar::Complex(part(0), part(1))
}

type Settling = std::pin::Pin<Box<dyn Future<Output = std::result::Result<JsValue, JsValue>>>>;

pub(super) fn promise(future: Settling) -> Promise {
    wasm_bindgen_futures::future_to_promise(future)
}

pub(super) fn when_done(future: impl Future<Output = Result<()>> + 'static) -> Promise {
    promise(Box::pin(async move { Ok(future.await.map(|()| JsValue::UNDEFINED)?) }))
}

/// An exception must not unwind through wasm, so the callback throws its reason as a string.
pub(super) fn call_back(callback: &Function, argument: &JsValue) -> Result<JsValue> {
    let result = callback.call1(&JsValue::NULL, argument);
    result.map_err(|reason| error!(InvalidArgument, "{}", reason.as_string().unwrap_or_default()))
}
