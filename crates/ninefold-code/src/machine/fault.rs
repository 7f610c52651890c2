//! The failure that a trial injects.

use ninefold_model::Symptom;

/// How the call under trial fails.
#[derive(Clone, Copy)]
pub(crate) struct Fault {
    pub symptom: Symptom,
    /// The service's error code, where the symptom has one.
    pub code: &'static str,
    /// The request is at fault, as with status 400. The symptom is then [`Symptom::Error`].
    pub is_refusal: bool,
}
