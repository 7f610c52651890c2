//! The values that several commands take.

use std::time::Duration;

const LONGEST: Duration = Duration::from_hours(366 * 24);

pub(crate) fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) =
        text.split_once('=').filter(|(name, _)| !name.is_empty()).ok_or("expected NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}

/// A number with no unit is seconds.
pub(crate) fn time_or_zero(text: &str) -> Result<Duration, &'static str> {
    let time = match text.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => humantime::parse_duration(text).ok(),
    };
    time.filter(|time| *time <= LONGEST)
        .ok_or("expected a time such as 250ms, 60s, 5m, 2h or 1d, of up to a year")
}

pub(crate) fn time(text: &str) -> Result<Duration, &'static str> {
    Some(time_or_zero(text)?).filter(|time| !time.is_zero()).ok_or("expected a time above zero")
}
