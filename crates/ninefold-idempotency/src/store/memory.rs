//! Records in one process's memory.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;
use tokio::time::Instant;

use super::{Claimed, FORMAT, Outcome, Record, Request, Store, StoreError};

const FIRST_SWEEP: usize = 1_024;

/// Records that its clones share, and that end with the process. It follows tokio's paused clock.
#[derive(Clone, Default)]
pub struct Memory(Arc<Mutex<Table>>);

#[derive(Default)]
struct Table {
    /// Boxed, so that more of a large table stays in the cache.
    entries: HashMap<Box<str>, Box<Entry>>,
    /// Sweeping each time that this has doubled costs each claim a constant.
    left_by_last_sweep: usize,
}

struct Entry {
    owner: Box<str>,
    fingerprint: Box<str>,
    lease_until: Option<Instant>,
    expires_at: Instant,
    outcome: Option<Outcome>,
}

impl Entry {
    fn is_held_by(&self, request: Request<'_>) -> bool {
        self.outcome.is_none() && *self.owner == *request.owner
    }

    fn yields_to(&self, request: Request<'_>, now: Instant) -> bool {
        let is_abandoned = self.outcome.is_none() && self.lease_until.is_some_and(|end| end <= now);
        self.expires_at <= now
            || self.is_held_by(request)
            || (is_abandoned
                && request.lease.is_some()
                && *self.fingerprint == *request.fingerprint)
    }
}

impl Table {
    fn sweep(&mut self, now: Instant) -> usize {
        let before = self.entries.len();
        self.entries.retain(|_, entry| entry.expires_at > now);
        self.left_by_last_sweep = self.entries.len();
        self.entries.shrink_to(2 * self.left_by_last_sweep);
        before - self.left_by_last_sweep
    }
}

impl Memory {
    pub fn new() -> Self {
        Self::default()
    }

    /// The number of records that are kept now, some of which may have expired.
    pub fn records(&self) -> usize {
        self.table().entries.len()
    }

    fn table(&self) -> MutexGuard<'_, Table> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Store for Memory {
    async fn claim(&self, request: Request<'_>) -> Result<Claimed, StoreError> {
        let (mut table, now) = (self.table(), Instant::now());
        if let Some(entry) = table.entries.get(request.id).filter(|it| !it.yields_to(request, now))
        {
            return Ok(Claimed::Taken(Record {
                format: FORMAT,
                fingerprint: Some(entry.fingerprint.to_string()),
                outcome: entry.outcome.clone(),
            }));
        }
        if table.entries.len() >= FIRST_SWEEP.max(2 * table.left_by_last_sweep) {
            table.sweep(now);
        }
        let entry = Entry {
            owner: request.owner.into(),
            fingerprint: request.fingerprint.into(),
            lease_until: request.lease.map(|lease| now + lease),
            expires_at: now + request.lifetime(),
            outcome: None,
        };
        table.entries.insert(request.id.into(), Box::new(entry));
        Ok(Claimed::Yours)
    }

    async fn renew(&self, request: Request<'_>) -> Result<bool, StoreError> {
        let (mut table, now) = (self.table(), Instant::now());
        let Some(entry) = table.entries.get_mut(request.id).filter(|it| it.is_held_by(request))
        else {
            return Ok(false);
        };
        entry.lease_until = request.lease.map(|lease| now + lease);
        entry.expires_at = now + request.lifetime();
        Ok(true)
    }

    async fn complete(&self, request: Request<'_>, outcome: &Outcome) -> Result<bool, StoreError> {
        let mut table = self.table();
        let Some(entry) =
            table.entries.get_mut(request.id).filter(|it| *it.owner == *request.owner)
        else {
            return Ok(false);
        };
        entry.outcome.get_or_insert_with(|| outcome.clone());
        entry.expires_at = Instant::now() + request.retention;
        Ok(true)
    }

    async fn release(&self, request: Request<'_>) -> Result<(), StoreError> {
        let mut table = self.table();
        if table.entries.get(request.id).is_some_and(|entry| entry.is_held_by(request)) {
            table.entries.remove(request.id);
        }
        Ok(())
    }

    async fn forget(&self, id: &str) -> Result<(), StoreError> {
        self.table().entries.remove(id);
        Ok(())
    }

    async fn sweep(&self) -> Result<u64, StoreError> {
        Ok(self.table().sweep(Instant::now()) as u64)
    }
}

impl fmt::Debug for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Memory").finish_non_exhaustive()
    }
}
