//! Work that is done once, however many threads ask for it.

use std::borrow::Borrow;
use std::hash::Hash;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use camino::Utf8PathBuf;
use foldhash::HashMap;

pub(crate) struct Cache<V, K = Utf8PathBuf>(Mutex<HashMap<K, Arc<OnceLock<V>>>>);

impl<V, K> Default for Cache<V, K> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<V: Clone, K: Eq + Hash> Cache<V, K> {
    /// Others who ask for `key` wait while `compute` runs, so it may use other caches only if none
    /// of them leads back to this key.
    pub(crate) fn get<Q>(&self, key: &Q, compute: impl FnOnce() -> V) -> V
    where
        Q: ToOwned<Owned = K> + Eq + Hash + ?Sized,
        K: Borrow<Q>,
    {
        let mut slots = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let slot = match slots.get(key) {
            Some(slot) => Arc::clone(slot),
            None => Arc::clone(slots.entry(key.to_owned()).or_default()),
        };
        drop(slots);
        slot.get_or_init(compute).clone()
    }
}
