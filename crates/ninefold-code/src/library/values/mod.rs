//! How each language's values are held. Its runtime's models share these with those of its SDK, HTTP
//! clients and retry libraries.

pub(super) mod errors;
pub(super) mod go;
pub(super) mod managed;
pub(super) mod ruby;
pub(super) mod rust;
