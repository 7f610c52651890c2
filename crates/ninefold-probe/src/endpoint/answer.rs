//! What the endpoint does with one request.

use std::fmt;
use std::time::Duration;

use hyper::StatusCode;
use ninefold_model::Spoken;

use crate::aws::Failure;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Answer {
    Success,
    Failure(Failure),
    Hang,
    Late(Duration),
    Lost,
    /// The upstream's own error.
    Refusal(StatusCode),
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Success => f.write_str("success"),
            Self::Failure(Failure { status, code }) => {
                f.write_str(format!("{} {code}", status.as_u16()).trim_end())
            }
            Self::Hang => f.write_str("none"),
            Self::Late(delay) => write!(f, "success after {}", Spoken(*delay)),
            Self::Lost => f.write_str("lost"),
            Self::Refusal(status) => write!(f, "{} from upstream", status.as_u16()),
        }
    }
}
