//! Where failed events go, as rules, remedies and the checklist all ask.

mod obstacles;
mod readers;
mod safeguards;

pub(crate) use self::obstacles::{Cure, Obstacle, is_defeated, obstacles};
pub(crate) use self::readers::{Readers, Reading};
pub(crate) use self::safeguards::{
    Safeguard, Safeguards, settings_place, settings_span, stream_place,
};
