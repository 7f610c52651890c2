//! The `checklist` field.

use ninefold_model::Checklist;
use serde::Serialize;

use super::{Place, place};

#[derive(Serialize)]
pub(super) struct JsonChecklist<'a> {
    function: &'a str,
    #[serde(flatten)]
    place: Place<'a>,
    points: Vec<JsonPoint<'a>>,
}

#[derive(Serialize)]
struct JsonPoint<'a> {
    id: &'a str,
    status: &'a str,
    evidence: Vec<JsonEvidence<'a>>,
}

#[derive(Serialize)]
struct JsonEvidence<'a> {
    status: &'a str,
    text: &'a str,
    #[serde(flatten)]
    place: Option<Place<'a>>,
}

pub(super) fn checklist(checklist: &Checklist) -> JsonChecklist<'_> {
    let points = checklist.points.iter().map(|point| JsonPoint {
        id: point.id,
        status: point.status().name(),
        evidence: (point.evidence.iter())
            .map(|it| JsonEvidence {
                status: it.status.name(),
                text: &it.text,
                place: it.span.as_ref().map(place),
            })
            .collect(),
    });
    JsonChecklist {
        function: &checklist.function.name,
        place: place(&checklist.function.span),
        points: points.collect(),
    }
}
