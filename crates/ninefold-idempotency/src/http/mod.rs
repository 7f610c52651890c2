//! A tower layer for the `Idempotency-Key` header.
//!
//! ```
//! use axum::{Extension, Router, http::request::Parts, routing::post};
//! use ninefold_idempotency::{Claim, Idempotency, http::IdempotencyLayer, store::Memory};
//!
//! /// What your authentication, further out, puts on a request.
//! #[derive(Clone)]
//! struct Account(String);
//!
//! let caller_of = |request: &Parts| Some(request.extensions.get::<Account>()?.0.clone());
//! let app: Router = Router::new()
//!     .route("/orders", post(|Extension(claim): Extension<Claim>| async move { claim.token() }))
//!     .layer(IdempotencyLayer::new(Idempotency::new(Memory::new(), "shop"), caller_of));
//! ```
//!
//! POST and PATCH need a key. PUT and DELETE may have one, and the safe methods pass through.
//!
//! | Status | When |
//! |---|---|
//! | As stored, with `Idempotent-Replayed: true` | A repeat |
//! | 400 | The key is missing, malformed or over 255 characters, or the body breaks off |
//! | 401 | There is no caller |
//! | 409, with `Retry-After` | The first request is in progress |
//! | 410 | The first request was carried out, and its response was too large to keep |
//! | 413 | The body is over the limit |
//! | 422 | The key was used with another method, path, query or body |
//! | 503, with `Retry-After` | The store is down |
//!
//! Once the request's body is read, a handler runs to its end even if its client disconnects, so put
//! its timeout inside the layer, and one for slow uploads outside. Its response is read before it is
//! sent, so keep streams outside. `Set-Cookie` is not stored. axum hides a nested router's prefix from
//! the layers inside it: add this one outside, or name each router's operation differently.

mod header;
mod layer;
mod refusal;
mod response;
mod service;
mod uncancellable;

pub use self::layer::IdempotencyLayer;
pub use self::response::ResponseBody;
pub use self::service::IdempotencyService;
