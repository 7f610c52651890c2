//! Values that both the command line and the configuration give.

use std::str::FromStr;
use std::time::Duration;

use ninefold_model::Level;
use serde::Deserialize;
use serde::de::IntoDeserializer;

/// The lowest level of finding that gives exit status 1.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum FailOn {
    #[default]
    Error,
    Warning,
    Note,
    Never,
}

impl FailOn {
    pub const NAMES: [&str; 4] = ["error", "warning", "note", "never"];

    pub(crate) fn level(self) -> Option<Level> {
        match self {
            Self::Error => Some(Level::Error),
            Self::Warning => Some(Level::Warning),
            Self::Note => Some(Level::Note),
            Self::Never => None,
        }
    }
}

impl FromStr for FailOn {
    type Err = serde::de::value::Error;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Self::deserialize(name.into_deserializer())
    }
}

/// A finite number above zero.
#[derive(Clone, Copy, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(extend("exclusiveMinimum" = 0)))]
#[serde(try_from = "f64")]
pub struct Positive(f64);

impl Positive {
    const EXPECTED: &str = "expected a finite number above zero";

    pub(crate) fn get(self) -> f64 {
        self.0
    }

    pub(crate) fn seconds(self) -> Duration {
        Duration::try_from_secs_f64(self.0).unwrap_or(Duration::MAX)
    }
}

impl TryFrom<f64> for Positive {
    type Error = &'static str;

    fn try_from(number: f64) -> Result<Self, Self::Error> {
        (number.is_finite() && number > 0.0).then_some(Self(number)).ok_or(Self::EXPECTED)
    }
}

impl FromStr for Positive {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.parse::<f64>().map_err(|_| Self::EXPECTED)?.try_into()
    }
}
