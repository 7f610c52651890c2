//! What happens in a trial, in order: failures, sleeps and comparisons.

use super::backoff::Sleep;
use super::{At, Key, Machine, Value};
use crate::ir::Operator;

/// Something that happened in a trial.
#[derive(Clone)]
pub(super) enum Event {
    Failure,
    Sleep(Sleep),
    /// Two known numbers were compared.
    Compared {
        at: Key,
        operator: Operator,
        operands: [Value; 2],
    },
    /// A comparison that may be a limit could not be decided, for want of this value.
    Undecided(At),
    /// A clock was compared with a time this many seconds away.
    Deadline(f64),
    /// Keeps the place of an event that no longer counts.
    Cancelled,
}

impl Machine<'_> {
    pub(crate) fn event_count(&self) -> usize {
        self.trial.as_ref().map_or(0, |trial| trial.events.len())
    }

    pub(super) fn record_event(&mut self, event: Event) {
        self.restore_events([event]);
    }

    pub(super) fn take_events(&mut self, from: usize) -> Vec<Event> {
        let from = from.min(self.event_count());
        self.trial.as_mut().map(|trial| trial.events.split_off(from)).unwrap_or_default()
    }

    pub(super) fn restore_events(&mut self, events: impl IntoIterator<Item = Event>) {
        if let Some(trial) = &mut self.trial {
            trial.events.extend(events);
        }
    }

    /// Notes a sleep, given in units of which `per_second` make a second. Returns its event's number.
    pub(crate) fn sleep(&mut self, length: &Value, per_second: f64) -> usize {
        self.survey.slept.extend(length.origin);
        self.survey.after_sleep = self.survey.found.len();
        self.survey.sleeps += 1;
        let readable = |option: &Value| option.bounds().filter(|bounds| !bounds.0.is_nan());
        let bounds: Option<Vec<_>> = length.options().iter().map(readable).collect();
        let widest =
            bounds.and_then(|all| all.into_iter().reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))));
        self.record_event(Event::Sleep(widest.map(|(a, b)| (a / per_second, b / per_second))));
        self.event_count().saturating_sub(1)
    }

    /// All the sleeps since an event, as one.
    pub(crate) fn sleep_since(&self, event: usize) -> Sleep {
        total_sleep(self.trial.iter().flat_map(|trial| trial.events.iter().skip(event)))
    }

    pub(crate) fn cancel_sleep(&mut self, event: usize) {
        if let Some(sleep @ Event::Sleep(_)) =
            self.trial.as_mut().and_then(|it| it.events.get_mut(event))
        {
            *sleep = Event::Cancelled;
        }
    }
}

pub(super) fn total_sleep<'e>(events: impl Iterator<Item = &'e Event>) -> Sleep {
    let mut sleeps =
        events.filter_map(|it| if let Event::Sleep(sleep) = it { Some(*sleep) } else { None });
    sleeps.try_fold((0.0, 0.0), |sum, sleep| sleep.map(|it| (sum.0 + it.0, sum.1 + it.1)))
}
