//! The layer's settings, and which requests they guard.

use std::fmt;
use std::sync::Arc;

use http::request::Parts;
use http::{Method, StatusCode};

use super::header;
use super::refusal::Refusal;
use crate::{Idempotency, Key};

type CallerOf = dyn Fn(&Parts) -> Option<String> + Send + Sync;

/// Runs a request once for each caller and key, and replays its response.
pub struct IdempotencyLayer<S> {
    pub(super) idempotency: Arc<Idempotency<S>>,
    caller_of: Arc<CallerOf>,
    pub(super) options: Options,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Options {
    needs_key: bool,
    pub(super) largest_body: usize,
    pub(super) is_final: fn(StatusCode) -> bool,
}

impl<S> IdempotencyLayer<S> {
    /// `caller_of` must give an authenticated identity: requests with the same one share their responses.
    pub fn new(
        idempotency: Idempotency<S>,
        caller_of: impl Fn(&Parts) -> Option<String> + Send + Sync + 'static,
    ) -> Self {
        let is_final = |status: StatusCode| !matches!(status.as_u16(), 408 | 425 | 429 | 500..);
        let options = Options { needs_key: true, largest_body: 1 << 20, is_final };
        Self { idempotency: Arc::new(idempotency), caller_of: Arc::new(caller_of), options }
    }

    /// Lets a request with no key through, unguarded.
    #[must_use]
    pub fn optional(mut self) -> Self {
        self.options.needs_key = false;
        self
    }

    /// The most bytes of a request's body that are read. The default is 1 MiB.
    #[must_use]
    pub fn largest_body(mut self, bytes: usize) -> Self {
        self.options.largest_body = bytes;
        self
    }

    /// Which responses are replayed. The others free the key: by default 408, 425, 429 and every 5xx.
    #[must_use]
    pub fn replaying(mut self, is_final: fn(StatusCode) -> bool) -> Self {
        self.options.is_final = is_final;
        self
    }

    /// `None` for a request that passes through.
    pub(super) fn key_of(&self, request: &Parts) -> Result<Option<Key>, Refusal> {
        if request.method.is_safe() {
            return Ok(None);
        }
        let Some(id) = header::key_in(&request.headers)? else {
            let needs_key = matches!(request.method, Method::POST | Method::PATCH);
            return if needs_key && self.options.needs_key {
                Err(Refusal::NO_KEY)
            } else {
                Ok(None)
            };
        };
        Ok(Some(Key::new((self.caller_of)(request).ok_or(Refusal::NO_CALLER)?, id)))
    }
}

impl<S> Clone for IdempotencyLayer<S> {
    fn clone(&self) -> Self {
        let (idempotency, caller_of) = (Arc::clone(&self.idempotency), Arc::clone(&self.caller_of));
        Self { idempotency, caller_of, options: self.options }
    }
}

impl<S> fmt::Debug for IdempotencyLayer<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("IdempotencyLayer").field("options", &self.options).finish_non_exhaustive()
    }
}
