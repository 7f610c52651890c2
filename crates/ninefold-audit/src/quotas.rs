//! An account's applied quotas, as the AWS CLI prints them.

use ninefold_syntax::Source;
use serde::Deserialize;

use crate::Error;

const EXPECTED: &str = "the JSON that `aws service-quotas list-service-quotas` prints";

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase", expecting = "an object with `Quotas`")]
struct Listing {
    quotas: Vec<Quota>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase", expecting = "an object with `QuotaCode` and `Value`")]
struct Quota {
    quota_code: String,
    /// A quota that AWS could not look up has an `ErrorReason` in its place.
    value: Option<f64>,
}

/// Each quota's code and value.
pub(crate) fn parse(source: &Source) -> Result<Vec<(String, f64)>, Error> {
    let listing: Listing = serde_json::from_str(source.text())
        .map_err(|error| Error::in_json(source, EXPECTED, &error))?;
    let values: Vec<_> =
        listing.quotas.into_iter().filter_map(|it| Some((it.quota_code, it.value?))).collect();
    match values.iter().find(|(_, value)| *value < 0.0) {
        Some((code, value)) => {
            let at = source.text().find(code).unwrap_or_default();
            Err(Error::at(&source.span(at..at), format!("quota {code} is negative: {value}")))
        }
        None => Ok(values),
    }
}
