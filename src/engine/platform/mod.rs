//! What differs between a browser and a native program.

cfg_select! {
    target_arch = "wasm32" => {
        pub(crate) mod adopt;
        mod browser;
        mod firefox;
        #[cfg(feature = "js")]
        pub(crate) mod video;
        pub use browser::*;
    }
    _ => {
        mod native;
        pub use native::*;
    }
}

use crate::error::{Error, error};

pub(crate) enum MapFailure {
    /// The host has no room for the mapping, and the device lives.
    #[cfg_attr(not(target_arch = "wasm32"), expect(dead_code))]
    OutOfMemory,
    Refused,
}

fn out_of_memory() -> Error {
    error!(OutOfMemory, "the GPU is out of memory; dispose() the tensors that you no longer need")
}
