//! The wrappers that a trial finds round its call.

use ninefold_model::Wrapper;

use super::Key;

/// A wrapper that the failing call was found inside.
#[derive(Clone)]
pub(crate) struct Repeater {
    pub key: Key,
    /// Larger for wrappers that are nearer the call.
    pub depth: usize,
    pub wrapper: Wrapper,
    pub retries: bool,
}

impl Repeater {
    /// Adds to a list in which each wrapper stands once, with the most attempts seen of it.
    pub(crate) fn add_to(self, list: &mut Vec<Self>) {
        let Some(known) = list.iter_mut().find(|known| known.key == self.key) else {
            return list.push(self);
        };
        let rank = |it: &Self| (it.retries, it.wrapper.attempts.value);
        if rank(&self) > rank(known) {
            let retries_on = known.wrapper.retries_on;
            known.wrapper = Wrapper { retries_on, ..self.wrapper };
            known.retries = self.retries;
        }
    }
}
