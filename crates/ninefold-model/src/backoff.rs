//! How long a layer waits before each retry.

use std::time::Duration;

/// The range in which one wait falls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Delay {
    pub least: Duration,
    pub most: Duration,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Backoff {
    pub schedule: Schedule,
    pub jitter: Jitter,
    /// No wait is shorter than this, jitter included.
    pub floor: Duration,
    /// No scheduled wait is longer than this. Jitter applies afterwards.
    pub cap: Option<Duration>,
}

/// The wait before jitter.
#[derive(Clone, Debug, PartialEq)]
pub enum Schedule {
    /// `first * factor^n`. A factor of 1 is a fixed wait, and a `first` of zero is none.
    Exponential { first: Duration, factor: f64 },
    /// `first + step * n`.
    Linear { first: Duration, step: Duration },
    /// These waits in turn; the last one repeats.
    Listed(Vec<Duration>),
    /// The layer waits, but not for a time that can be read. Counted as no wait, the worst case.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Jitter {
    None,
    /// The wait is multiplied by a draw from this range.
    Scaled {
        least: f64,
        most: f64,
    },
    /// A draw from zero to this is added.
    Added(Duration),
}

impl Jitter {
    pub const FULL: Self = Self::Scaled { least: 0.0, most: 1.0 };
}

impl Backoff {
    pub const NONE: Self = Self::fixed(Duration::ZERO);
    pub const UNKNOWN: Self = Self::new(Schedule::Unknown);

    pub const fn new(schedule: Schedule) -> Self {
        Self { schedule, jitter: Jitter::None, floor: Duration::ZERO, cap: None }
    }

    pub const fn fixed(wait: Duration) -> Self {
        Self::exponential(wait, 1.0)
    }

    pub const fn exponential(first: Duration, factor: f64) -> Self {
        Self::new(Schedule::Exponential { first, factor })
    }

    #[must_use]
    pub fn with_jitter(self, jitter: Jitter) -> Self {
        Self { jitter, ..self }
    }

    #[must_use]
    pub fn with_cap(self, cap: Option<Duration>) -> Self {
        Self { cap, ..self }
    }

    /// Whether it is known never to wait.
    pub fn is_none(&self) -> bool {
        self.schedule != Schedule::Unknown
            && [0, 1, u64::MAX].iter().all(|&retry| self.delay(retry).most.is_zero())
    }

    /// The wait before a retry, counted from 0.
    #[inline(always)]
    pub fn delay(&self, retry: u64) -> Delay {
        let scheduled = match &self.schedule {
            Schedule::Exponential { first, factor } => {
                scale(*first, factor.powi(i32::try_from(retry).unwrap_or(i32::MAX)))
            }
            Schedule::Linear { first, step } => first.saturating_add(scale(*step, retry as f64)),
            Schedule::Listed(waits) => {
                let listed = usize::try_from(retry).ok().and_then(|index| waits.get(index));
                listed.or(waits.last()).copied().unwrap_or_default()
            }
            Schedule::Unknown => Duration::ZERO,
        };
        let wait = self.cap.map_or(scheduled, |cap| scheduled.min(cap));
        let (least, most) = match self.jitter {
            Jitter::None => (wait, wait),
            Jitter::Scaled { least, most } => (scale(wait, least), scale(wait, most)),
            Jitter::Added(extra) => (wait, wait.saturating_add(extra)),
        };
        Delay { least: least.max(self.floor), most: most.max(self.floor) }
    }
}

/// Multiplies without overflow.
pub(crate) fn scale(time: Duration, by: f64) -> Duration {
    if time.is_zero() || by <= 0.0 {
        return Duration::ZERO;
    }
    if by == 1.0 {
        return time;
    }
    // The cast saturates, at 584 years.
    match (time.as_secs_f64() * by * 1e9 + 0.5) as u64 {
        u64::MAX => Duration::MAX,
        nanos => Duration::from_nanos(nanos),
    }
}
