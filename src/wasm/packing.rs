//! A source lives in JavaScript as bytes, so that a view holds no wasm memory.

use crate::source::Expr;
use js_sys::Uint8Array;
use std::cell::RefCell;
use std::rc::Rc;

/// A call mostly takes what the last few calls took or gave, and finding that is faster than decoding it.
const REMEMBERED: usize = 12;

thread_local! {
    /// The last used first.
    static RECENT: RefCell<Vec<(Vec<u8>, Rc<Expr>)>> = const { RefCell::new(Vec::new()) };
}

fn remember(bytes: &[u8], source: Rc<Expr>) {
    RECENT.with_borrow_mut(|recent| {
        recent.truncate(REMEMBERED - 1);
        recent.insert(0, (bytes.to_vec(), source));
    });
}

/// The shape comes first and the dtype last, where `packed.ts` reads them.
pub(super) fn pack(source: Expr) -> Vec<u8> {
    let mut bytes = postcard::to_extend(&source, Vec::with_capacity(128)).expect("a vector has room for any source");
    bytes.push(source.dtype() as u8);
    remember(&bytes, Rc::new(source));
    bytes
}

/// For a call that gives several sources.
pub(super) fn pack_in_js(source: Expr) -> Uint8Array {
    pack(source).as_slice().into()
}

pub(super) fn unpack(bytes: &[u8]) -> Rc<Expr> {
    let found = RECENT.with_borrow_mut(|recent| {
        let known = recent.remove(recent.iter().position(|known| known.0 == bytes)?);
        recent.insert(0, known);
        Some(recent[0].1.clone())
    });
    found.unwrap_or_else(|| {
        let source = Rc::new(postcard::from_bytes(bytes).expect("TypeScript hands back only what `pack` gave it"));
        remember(bytes, Rc::clone(&source));
        source
    })
}
