//! Sharing work among threads, once there proves to be enough of it.

use std::time::{Duration, Instant};

use rayon::prelude::*;

/// Each thread costs CPU and a heap of its own, which nobody gains from on a job this short.
const ALONE_FOR: Duration = Duration::from_millis(25);

/// Maps the items, and keeps their order.
pub fn map_in_parallel<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let began = Instant::now();
    let alone = items.iter().take_while(|_| began.elapsed() < ALONE_FOR);
    let mut results: Vec<R> = alone.map(&work).collect();
    results.par_extend(items[results.len()..].par_iter().map(&work));
    results
}
