//! Adaptive mode: a send rate that falls on a throttle, and climbs back along CUBIC's curve.
//!
//! The constants are the AWS SDKs'. Three things differ, each so that it holds up with many tasks:
//! it never goes into debt, a retry costs what a first attempt does, and the throttles of requests
//! that were already in flight count as one.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

const BETA: f64 = 0.7;
const SCALE: f64 = 0.4;
const SMOOTHING: f64 = 0.8;
const SAMPLE_SECONDS: f64 = 0.5;
const LEAST_RATE: f64 = 0.5;
const LEAST_CAPACITY: f64 = 1.0;

/// The state of one adaptive limiter. It lets everything through until the first throttle.
#[derive(Clone, Debug, Default)]
pub struct SendRate {
    measured: f64,
    sample_start: Option<f64>,
    sampled: f64,
    brake: Option<Brake>,
}

#[derive(Clone, Debug)]
struct Brake {
    rate: f64,
    tokens: f64,
    refilled_at: f64,
    /// The rate at the last throttle, round which the curve flattens.
    ceiling: f64,
    throttled_at: Duration,
}

impl SendRate {
    /// Requests a second, or `None` while nothing has been throttled.
    pub fn limit(&self) -> Option<f64> {
        self.brake.as_ref().map(|brake| brake.rate)
    }

    /// Takes a turn to send, or says how long until there can be one.
    pub fn acquire(&mut self, now: Duration) -> Result<(), Duration> {
        let Some(brake) = &mut self.brake else { return Ok(()) };
        brake.refill(now.as_secs_f64());
        if brake.tokens < 1.0 {
            // Rounding up keeps a caller from waking a nanosecond too soon, for ever.
            return Err(Duration::from_secs_f64((1.0 - brake.tokens) / brake.rate)
                + Duration::from_micros(1));
        }
        brake.tokens -= 1.0;
        Ok(())
    }

    /// Takes in the answer to a request that was sent at `sent_at`.
    pub fn observe(&mut self, sent_at: Duration, now: Duration, throttled: bool) {
        let seconds = now.as_secs_f64();
        self.sample(seconds);
        match &mut self.brake {
            None if !throttled => {}
            None => {
                // A burst can be throttled before its first sample has ended.
                let ceiling = self.measured.max(self.sampled / SAMPLE_SECONDS);
                let rate = (ceiling * BETA).max(LEAST_RATE);
                self.measured = ceiling;
                self.brake = Some(Brake {
                    rate,
                    tokens: 0.0,
                    refilled_at: seconds,
                    ceiling,
                    throttled_at: now,
                });
            }
            Some(brake) if throttled && sent_at <= brake.throttled_at => {}
            Some(brake) => {
                brake.refill(seconds);
                let wanted = if throttled {
                    (brake.ceiling, brake.throttled_at, brake.tokens) =
                        (brake.rate.min(self.measured), now, 0.0);
                    brake.ceiling * BETA
                } else {
                    let since = now.saturating_sub(brake.throttled_at).as_secs_f64();
                    let plateau = (brake.ceiling * (1.0 - BETA) / SCALE).cbrt();
                    SCALE * (since - plateau).powi(3) + brake.ceiling
                };
                brake.rate = wanted.min(2.0 * self.measured).max(LEAST_RATE);
            }
        }
    }

    fn sample(&mut self, now: f64) {
        self.sampled += 1.0;
        let start = *self.sample_start.get_or_insert(now);
        if now - start >= SAMPLE_SECONDS {
            self.measured =
                SMOOTHING * self.sampled / (now - start) + (1.0 - SMOOTHING) * self.measured;
            (self.sample_start, self.sampled) = (Some(now), 0.0);
        }
    }
}

impl Brake {
    fn refill(&mut self, now: f64) {
        let earned = (now - self.refilled_at).max(0.0) * self.rate;
        self.tokens = (self.tokens + earned).min(self.rate.max(LEAST_CAPACITY));
        self.refilled_at = self.refilled_at.max(now);
    }
}

/// A [`SendRate`] that its clones share. Use one for each thing that is throttled on its own.
#[derive(Clone, Debug, Default)]
pub struct Limiter(Arc<Mutex<SendRate>>);

impl Limiter {
    pub fn new() -> Self {
        Self::default()
    }

    /// Requests a second, or `None` while nothing has been throttled.
    pub fn limit(&self) -> Option<f64> {
        self.lock().limit()
    }

    /// Forgets every throttle, as a new limiter has.
    pub fn reset(&self) {
        *self.lock() = SendRate::default();
    }

    #[inline(never)]
    pub(crate) fn observe(&self, sent_at: Duration, now: Duration, throttled: bool) {
        self.lock().observe(sent_at, now, throttled);
    }

    pub(crate) fn lock(&self) -> MutexGuard<'_, SendRate> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
