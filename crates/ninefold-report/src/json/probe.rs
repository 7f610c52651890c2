//! A probe's result. `docs/probe.md` describes its fields.

use std::io::{self, Write};

use ninefold_probe::Measurement;
use serde::Serialize;

use super::SCHEMA_VERSION;

#[derive(Serialize)]
struct Document<'a> {
    schema_version: u32,
    #[serde(flatten)]
    measurement: &'a Measurement,
}

pub fn write_probe_json(measurement: &Measurement, out: &mut impl Write) -> io::Result<()> {
    let document = Document { schema_version: SCHEMA_VERSION, measurement };
    crate::inert::write_document(&document, out)
}
