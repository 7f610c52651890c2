//! Code that AWS runs: Lambda functions, and the jobs that retry as they do.

use std::collections::BTreeMap;
use std::time::Duration;

use camino::Utf8PathBuf;
use ninefold_syntax::{Source, Span};

use crate::{BatchReply, Call, Destination, Format, Given, Identity, PackageVersion, Text, Valued};

#[derive(Clone, Debug)]
pub struct Function {
    pub identity: Identity,
    /// The name once deployed, with markers as in [`Text`]. A generated name is one unique marker.
    pub deployed_name: String,
    /// A framework wrote it to help with deployment, so the user can change neither code nor settings.
    pub is_frameworks_own: bool,
    pub host: Host,
    pub program: Program,
    pub timeout: Given<Duration>,
    pub reserved_concurrency: Given<u64>,
    /// Its memory.
    pub megabytes: Given<u64>,
    /// Where Lambda's detection of recursive loops is turned off, if it is.
    pub allows_recursion: Option<Span>,
    pub async_settings: Vec<AsyncSettings>,
    /// The function's own dead-letter queue or topic.
    pub dead_letter: Option<Destination>,
    /// botocore's names for the services that its policies allow, without logging, tracing,
    /// networking and what its triggers need. Used when the code can't be read.
    pub granted_services: Vec<String>,
    /// `None` until the code has been read, and afterwards if it could not be.
    pub calls: Option<Vec<Call>>,
    /// All its code was followed, and it uses no package that could have an effect outside `calls`.
    pub has_no_other_effects: bool,
    /// Its package is built elsewhere, and a file was taken for its source by name alone.
    pub has_guessed_code: bool,
    /// Set with `calls`, if the handler can return a list of failed items.
    pub batch_reply: Option<BatchReply>,
    /// The versions of the packages that decide its SDKs' behaviour.
    pub packages: BTreeMap<String, PackageVersion>,
}

/// What runs the code.
#[derive(Clone, Debug)]
pub enum Host {
    Lambda,
    DurableLambda {
        execution_timeout: Given<Duration>,
    },
    BatchJob {
        attempts: Given<u64>,
    },
    GlueJob {
        retries: Given<u64>,
    },
    /// A process outside Lambda that reads a queue, and deletes a message once its handler returns.
    Worker,
}

impl Function {
    /// One with no settings, whose code has not been read.
    pub fn new(identity: Identity, deployed_name: String, host: Host, program: Program) -> Self {
        Self {
            identity,
            deployed_name,
            is_frameworks_own: false,
            host,
            program,
            timeout: Given::Unset,
            reserved_concurrency: Given::Unset,
            megabytes: Given::Unset,
            allows_recursion: None,
            async_settings: Vec::new(),
            dead_letter: None,
            granted_services: Vec::new(),
            calls: None,
            has_no_other_effects: false,
            has_guessed_code: false,
            batch_reply: None,
            packages: BTreeMap::new(),
        }
    }

    /// Lambda's default is 3 s, and the Serverless Framework's 6 s.
    pub fn timeout_or_default(&self) -> Valued<Duration> {
        let is_frameworks = matches!(self.identity.format, Format::Serverless | Format::Lift);
        self.timeout.clone().or_default(Duration::from_secs(if is_frameworks { 6 } else { 3 }))
    }

    pub fn megabytes_or_default(&self) -> u64 {
        self.megabytes.value().copied().unwrap_or(128)
    }

    /// Settings cover only the alias or version that they are made for. `$LATEST` is `None`.
    pub fn async_settings_for(&self, qualifier: Option<&str>) -> Option<&AsyncSettings> {
        self.async_settings.iter().find(|settings| settings.qualifier.as_deref() == qualifier)
    }
}

impl Program {
    pub fn is_inline(&self) -> bool {
        matches!(self.code, Code::Inline(_))
    }
}

impl Host {
    pub fn is_job(&self) -> bool {
        matches!(self, Self::BatchJob { .. } | Self::GlueJob { .. })
    }

    pub fn is_lambda(&self) -> bool {
        matches!(self, Self::Lambda | Self::DurableLambda { .. })
    }
}

/// All that is needed to find and read a function's code.
#[derive(Clone, Debug)]
pub struct Program {
    /// Lambda's identifier, such as `python3.13`.
    pub runtime: Option<String>,
    /// Such as `app.handler`.
    pub handler: Option<String>,
    pub code: Code,
    pub layers: Vec<Code>,
    /// Set if a bundler builds the package from `code`.
    pub bundler: Option<Bundler>,
    pub environment: BTreeMap<String, Text>,
}

#[derive(Clone, Debug)]
pub enum Code {
    /// An absolute, normalized path to a folder, a source file or an archive. It may not exist.
    Local(Utf8PathBuf),
    /// Written in the template.
    Inline(Source),
    Container,
    /// Held somewhere else, which the text names: "S3", "a layer ARN".
    Elsewhere(String),
}

#[derive(Clone, Debug, Default)]
pub struct Bundler {
    /// Relative to the code folder.
    pub entry_points: Vec<String>,
    /// Packages left out of the bundle. A pattern may end in `*`.
    pub external: Vec<String>,
}

/// How long Lambda keeps an asynchronous event unless it is told otherwise.
pub const ASYNC_EVENT_AGE: Duration = Duration::from_hours(6);

/// How Lambda treats asynchronous invocations of one qualifier.
#[derive(Clone, Debug)]
pub struct AsyncSettings {
    /// An alias or version. `$LATEST` is `None`.
    pub qualifier: Option<String>,
    pub retries: Given<u64>,
    pub max_event_age: Given<Duration>,
    pub on_failure: Option<Destination>,
    pub span: Span,
}
