//! Shares the short texts that templates repeat, such as keys and types, which are a third of a tree's memory.

use std::cell::RefCell;
use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::fast::FixedState;

const LONGEST: usize = 32;
const SLOTS: usize = 1_024;

thread_local! {
    /// A text takes the slot of any other with its hash, so this never grows.
    static RECENT: RefCell<[Option<Arc<str>>; SLOTS]> = const { RefCell::new([const { None }; SLOTS]) };
}

pub(crate) fn intern(text: &str) -> Arc<str> {
    if text.len() > LONGEST {
        return text.into();
    }
    let slot = FixedState::default().hash_one(text) as usize % SLOTS;
    RECENT.with_borrow_mut(|recent| match &mut recent[slot] {
        Some(known) if **known == *text => known.clone(),
        other => other.insert(text.into()).clone(),
    })
}
