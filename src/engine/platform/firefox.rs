//! Firefox looks for finished work every 100 ms, and also on each submit.
//! <https://bugzilla.mozilla.org/show_bug.cgi?id=1870699>

use super::browser::{finish, sleep};
use std::cell::RefCell;
use std::rc::{Rc, Weak};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(thread_local_v2, js_namespace = navigator, js_name = userAgent)]
    static USER_AGENT: js_sys::JsString;
}

thread_local! {
    static IS_FIREFOX: bool = USER_AGENT.with(|agent| agent.includes("Firefox", 0));
    static WAITING: RefCell<Vec<Weak<wgpu::Queue>>> = const { RefCell::new(Vec::new()) };
}

/// Submits nothing, again and again, while any of the results for this queue is alive.
pub(super) fn keep_looking(queue: &wgpu::Queue) -> Option<Rc<wgpu::Queue>> {
    if !IS_FIREFOX.with(|is_firefox| *is_firefox) {
        return None;
    }
    WAITING.with_borrow_mut(|all| {
        all.retain(|waiting| waiting.strong_count() > 0);
        all.iter().filter_map(Weak::upgrade).find(|known| **known == *queue).or_else(|| {
            let held = Rc::new(queue.clone());
            let waiting = Rc::downgrade(&held);
            all.push(waiting.clone());
            finish(Box::pin(async move {
                while waiting.upgrade().map(|queue| queue.submit([])).is_some() {
                    sleep(0).await;
                }
            }));
            Some(held)
        })
    })
}
