//! Firefox looks for finished work every 100 ms, and also on each submit.
//! <https://bugzilla.mozilla.org/show_bug.cgi?id=1870699>

use super::adopt::property;
use super::browser::{finish, sleep};
use std::cell::RefCell;
use std::rc::{Rc, Weak};

fn is_firefox() -> bool {
    let agent = property(&property(&js_sys::global(), "navigator"), "userAgent");
    agent.is_string() && js_sys::JsString::from(agent).includes("Firefox", 0)
}

thread_local! {
    static IS_FIREFOX: bool = is_firefox();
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
