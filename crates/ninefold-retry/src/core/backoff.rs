//! How long to wait before a retry.

use std::time::Duration;

use super::Class;

/// How a wait is drawn below its ceiling, `min(cap, base * 2^n)`. No kind passes the cap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Jitter {
    /// From zero to the ceiling, which spreads callers best.
    #[default]
    Full,
    /// From half the ceiling to all of it.
    Equal,
    /// From the base to three times the last wait, whatever the ceiling.
    Decorrelated,
    /// The ceiling itself. Callers that failed together retry together.
    None,
}

/// Waits that double with each retry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Backoff {
    /// The first ceiling after a transient error or a timeout.
    pub transient_base: Duration,
    /// The first ceiling after a throttle.
    pub throttle_base: Duration,
    /// No drawn wait is longer.
    pub cap: Duration,
    pub jitter: Jitter,
    /// The most that a server's hint can add to a drawn wait.
    pub hint_allowance: Duration,
}

impl Backoff {
    /// AWS's standard mode of 2026: from 50 ms, or from 1 s after a throttle, up to 20 s.
    pub const STANDARD: Self = Self {
        transient_base: Duration::from_millis(50),
        throttle_base: Duration::from_secs(1),
        cap: Duration::from_secs(20),
        jitter: Jitter::Full,
        hint_allowance: Duration::from_secs(5),
    };

    /// No wait at all, whatever a server asks for.
    pub const NONE: Self = Self {
        hint_allowance: Duration::ZERO,
        ..Self::exponential(Duration::ZERO, Duration::ZERO)
    };

    /// Full jitter, with one base for every kind of failure.
    pub const fn exponential(base: Duration, cap: Duration) -> Self {
        Self { transient_base: base, throttle_base: base, cap, ..Self::STANDARD }
    }

    #[must_use]
    pub const fn with_jitter(self, jitter: Jitter) -> Self {
        Self { jitter, ..self }
    }

    /// The wait before a retry, counted from 0. `previous` is the wait before the last one.
    #[inline]
    pub fn delay(
        &self,
        class: Class,
        retry: u32,
        previous: Duration,
        random: impl FnOnce() -> u64,
    ) -> Duration {
        let base = if class == Class::Throttle { self.throttle_base } else { self.transient_base };
        let (base, cap) = (nanos(base), nanos(self.cap));
        let ceiling = base.saturating_mul(1 << retry.min(63)).min(cap);
        let (least, most) = match self.jitter {
            Jitter::Full => (0, ceiling),
            Jitter::Equal => (ceiling / 2, ceiling),
            // The range is capped before the draw, so that the jitter does not vanish at the cap.
            Jitter::Decorrelated => {
                (base.min(cap), nanos(previous).max(base).saturating_mul(3).min(cap))
            }
            Jitter::None => (ceiling, ceiling),
        };
        if least == most {
            return Duration::from_nanos(least);
        }
        Duration::from_nanos(
            least + ((u128::from(random()) * u128::from(most - least)) >> 64) as u64,
        )
    }

    /// A drawn wait, lengthened to a server's hint as far as [`Self::hint_allowance`] lets it.
    pub fn honouring(&self, delay: Duration, hint: Duration) -> Duration {
        hint.clamp(delay, delay.saturating_add(self.hint_allowance))
    }
}

impl Default for Backoff {
    fn default() -> Self {
        Self::STANDARD
    }
}

/// Saturates at 584 years.
#[inline]
fn nanos(time: Duration) -> u64 {
    time.as_secs().saturating_mul(1_000_000_000).saturating_add(time.subsec_nanos().into())
}
