//! The wasm-bindgen surface under the TypeScript layer: conversion only.

#[cfg(feature = "js")]
mod calls;
#[cfg(feature = "js")]
mod engine;
#[cfg(feature = "js")]
mod kernel;
#[cfg(feature = "js-reference")]
mod reference;
#[cfg(feature = "js")]
mod wire;

use crate::error::Error;
use wasm_bindgen::prelude::*;

#[wasm_bindgen(raw_module = "../error.js")]
extern "C" {
    type RestrideError;
    #[wasm_bindgen(constructor)]
    fn new(code: &str, message: &str) -> RestrideError;
}

impl From<Error> for JsValue {
    fn from(error: Error) -> JsValue {
        RestrideError::new(error.code().name(), error.message()).into()
    }
}
