//! What a policy tells its hook, and `tracing`.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use crate::{Class, Reason};

/// Something for metrics to count. A success at the first attempt is no event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// This attempt, counted from 1, failed, and another follows the delay.
    Retrying {
        attempt: u32,
        class: Class,
        delay: Duration,
    },
    /// A retry succeeded.
    Recovered {
        attempts: u32,
    },
    GaveUp {
        attempts: u32,
        reason: Reason,
    },
}

#[derive(Clone, Default)]
pub(crate) struct Hook(pub(crate) Option<Arc<dyn Fn(Event) + Send + Sync>>);

impl Hook {
    #[inline]
    pub(crate) fn tell(&self, event: Event) {
        #[cfg(feature = "tracing")]
        match event {
            Event::Retrying { attempt, class, delay } => {
                tracing::debug!(attempt, ?class, ?delay, "retrying")
            }
            Event::Recovered { attempts } => tracing::debug!(attempts, "recovered"),
            Event::GaveUp { attempts, reason: Reason::Permanent } => {
                tracing::debug!(attempts, "not retryable")
            }
            Event::GaveUp { attempts, reason } => tracing::warn!(attempts, %reason, "gave up"),
        }
        if let Some(hook) = &self.0 {
            hook(event);
        }
    }
}

impl fmt::Debug for Hook {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.0.is_some() { "Some(..)" } else { "None" })
    }
}
