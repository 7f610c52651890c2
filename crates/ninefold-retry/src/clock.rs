//! The time that the drivers give the core: how long since a point early in the process.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

static ORIGIN: LazyLock<Instant> = LazyLock::new(Instant::now);

/// Follows tokio's clock where there is one, so that tests can pause it.
pub(crate) fn now() -> Duration {
    let origin = *ORIGIN;
    #[cfg(feature = "tokio")]
    let instant = tokio::time::Instant::now().into_std();
    #[cfg(not(feature = "tokio"))]
    let instant = Instant::now();
    // The offset leaves room for a paused clock that stands before the origin.
    const OFFSET: Duration = Duration::from_hours(24);
    match instant.checked_duration_since(origin) {
        Some(later) => OFFSET.saturating_add(later),
        None => OFFSET.saturating_sub(origin - instant),
    }
}
