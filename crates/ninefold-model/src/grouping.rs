//! Grouping that keeps its order, so that output is the same from run to run.

use std::hash::Hash;

use foldhash::HashMap;

/// Groups items by a key, in the order in which each key first appears.
pub fn fold<T, Key: Eq + Hash>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> Key,
) -> Vec<Vec<T>> {
    let mut index = HashMap::default();
    let mut groups: Vec<Vec<T>> = Vec::new();
    for item in items {
        let at = *index.entry(key(&item)).or_insert(groups.len());
        if at == groups.len() {
            groups.push(Vec::new());
        }
        groups[at].push(item);
    }
    groups
}
