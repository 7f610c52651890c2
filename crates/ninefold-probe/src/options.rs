//! What a probe is asked to do.

use std::fmt;
use std::net::IpAddr;
use std::str::FromStr;
use std::time::Duration;

use camino::Utf8PathBuf;
use hyper::Uri;
use ninefold_model::{Spoken, call_name};

#[derive(Clone, Debug)]
pub struct Options {
    pub fault: Fault,
    pub selection: Selection,
    pub target: Option<Target>,
    /// How long one run may take, in place of the function's own timeout.
    pub timeout: Option<Duration>,
    pub upstream: Option<Upstream>,
    /// Files that hold the body of a call's success.
    pub replies: Vec<(Target, Utf8PathBuf)>,
    /// This machine's ports that the code may reach.
    pub forward: Vec<u16>,
    pub allow_network: bool,
    pub environment: Vec<(String, String)>,
    pub max_attempts: Option<u64>,
    pub max_runs: Option<u64>,
    pub max_requests: u64,
    pub fail_on_duplicates: bool,
    /// Copy what the code prints to standard error as it comes.
    pub show_output: bool,
    /// Told each run's number and timeout as it starts.
    pub on_run: Option<fn(usize, Duration)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// One of the three that the audit counts.
    Counted(ninefold_model::Fault),
    /// A success, after this long.
    Slow(Duration),
    /// The request takes effect, and its connection closes with no answer.
    LostReply,
    /// The event is delivered again, after a partial run and after a whole one.
    Replay,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Counted(fault) => f.write_str(fault.name()),
            Self::Slow(time) => write!(f, "slow={}", Spoken(*time).to_string().replace(' ', "")),
            Self::LostReply => f.write_str("lost-reply"),
            Self::Replay => f.write_str("replay"),
        }
    }
}

/// Which of the target's requests meet the fault.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Selection {
    All,
    First(u64),
    /// All but the first so many.
    After(u64),
    Share {
        share: f64,
        seed: u64,
    },
    /// Those that find a token bucket empty.
    Above {
        per_second: f64,
        burst: f64,
    },
}

/// A service's calls, or one operation's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    /// botocore's name, or `http`.
    pub service: String,
    pub operation: Option<String>,
}

impl Target {
    /// An operation may be spelled as in any SDK: `PutItem`, `put_item`, `put-item`.
    pub(crate) fn covers(&self, service: &str, operation: &str) -> bool {
        fn letters(name: &str) -> impl Iterator<Item = u8> {
            name.bytes().filter(u8::is_ascii_alphanumeric).map(|it| it.to_ascii_lowercase())
        }
        letters(&self.service).eq(letters(service))
            && self.operation.as_ref().is_none_or(|own| letters(own).eq(letters(operation)))
    }
}

impl FromStr for Target {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (service, operation) = match text.split_once(':') {
            Some((service, operation)) => (service, Some(operation.to_owned())),
            None => (text, None),
        };
        if service.is_empty() || operation.as_deref() == Some("") {
            return Err("expected SERVICE or SERVICE:OPERATION, such as sqs:SendMessage");
        }
        Ok(Self { service: service.to_lowercase(), operation })
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&call_name(Some(&self.service), self.operation.as_deref()))
    }
}

/// An emulator on this machine.
#[derive(Clone, Debug)]
pub struct Upstream {
    pub(crate) host: String,
    pub(crate) port: u16,
}

impl FromStr for Upstream {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const EXPECTED: &str =
            "expected an emulator on this machine, such as http://127.0.0.1:5000";
        let url: Uri = text.parse().map_err(|_| EXPECTED)?;
        let host = url.host().unwrap_or_default().trim_matches(['[', ']']);
        let is_local = host == "localhost" || host.parse().is_ok_and(|it: IpAddr| it.is_loopback());
        if !is_local || url.scheme_str() != Some("http") || url.path() != "/" {
            return Err(EXPECTED);
        }
        Ok(Self { host: host.to_owned(), port: url.port_u16().unwrap_or(80) })
    }
}
