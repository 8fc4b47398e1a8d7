//! Firefox looks for finished work every 100 ms, and also on each submit.
//! <https://bugzilla.mozilla.org/show_bug.cgi?id=1870699>

use std::cell::Cell;
use std::rc::{Rc, Weak};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(thread_local_v2, js_namespace = navigator, js_name = userAgent)]
    static USER_AGENT: js_sys::JsString;
    #[wasm_bindgen(js_name = setTimeout)]
    fn set_timeout(callback: &js_sys::Function);
}

#[derive(Default)]
pub(super) struct Nudger(Cell<Weak<()>>);

impl Nudger {
    /// Submits nothing, again and again, while any of the results is alive.
    pub fn keep_looking(&self, queue: &wgpu::Queue) -> Rc<()> {
        let running = self.0.take().upgrade();
        let waiting = running.clone().unwrap_or_default();
        self.0.set(Rc::downgrade(&waiting));
        if running.is_none() && USER_AGENT.with(|agent| agent.includes("Firefox", 0)) {
            let (queue, waiting) = (queue.clone(), Rc::downgrade(&waiting));
            super::platform::spawn(Box::pin(async move {
                while waiting.strong_count() > 0 {
                    queue.submit([]);
                    drop(js_sys::Promise::new(&mut |resolve, _| set_timeout(&resolve)).await);
                }
            }));
        }
        waiting
    }
}
