//! A source lives in JavaScript as bytes, so that a view holds no wasm memory.

use crate::source::Expr;
use js_sys::Uint8Array;
use std::cell::RefCell;
use std::rc::Rc;

/// A call mostly takes what the last few calls took or gave, and finding that is faster than decoding it.
const REMEMBERED: usize = 12;

/// Sources and their bytes, the last used first.
type Recent = Vec<(Vec<u8>, Rc<Expr>)>;

thread_local! {
    static RECENT: RefCell<Recent> = const { RefCell::new(Vec::new()) };
}

/// Makes room for another entry, and gives a vector for its bytes: the oldest entry's, which saves an allocation.
fn forget_oldest(recent: &mut Recent) -> Vec<u8> {
    let mut bytes =
        if recent.len() < REMEMBERED { None } else { recent.pop() }.map(|oldest| oldest.0).unwrap_or_default();
    bytes.clear();
    bytes
}

/// The shape comes first and the dtype last, where `packed.ts` reads them.
pub(super) fn pack(source: Expr) -> Vec<u8> {
    RECENT.with_borrow_mut(|recent| {
        let mut bytes = forget_oldest(recent);
        // Here and in `unpack`, `expect` would add the formatting of postcard's errors to the download.
        assert!(postcard::to_extend(&source, &mut bytes).is_ok(), "a vector has room for any source");
        bytes.push(source.dtype() as u8);
        recent.insert(0, (bytes, Rc::new(source)));
        recent[0].0.clone()
    })
}

/// For a call that gives several sources.
pub(super) fn pack_in_js(source: Expr) -> Uint8Array {
    pack(source).as_slice().into()
}

pub(super) fn unpack(bytes: &[u8]) -> Rc<Expr> {
    RECENT.with_borrow_mut(|recent| {
        let entry = match recent.iter().position(|known| known.0 == bytes) {
            Some(0) => return recent[0].1.clone(),
            Some(place) => recent.remove(place),
            None => {
                let Ok(source) = postcard::from_bytes(bytes) else {
                    panic!("TypeScript hands back only what `pack` gave it")
                };
                let mut kept = forget_oldest(recent);
                kept.extend_from_slice(bytes);
                (kept, Rc::new(source))
            }
        };
        recent.insert(0, entry);
        recent[0].1.clone()
    })
}
