//! An outgoing call in a function's code, and what the code does when it fails.

use std::collections::BTreeMap;
use std::time::Duration;

use ninefold_syntax::Span;

use crate::{Backoff, Conduct, Count, Given, Invocation, Parameters, Valued};

/// One call site, reached one way from the handler.
#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    /// botocore's name, or `http`. `None` if the code picks the service at run time.
    pub service: Option<String>,
    /// The API's name, such as `PutItem`, or the HTTP method.
    pub operation: Option<String>,
    /// The function, state machine, table, queue, bucket or URL that it names, with markers as in
    /// [`Text`](crate::Text). An invoke's `Qualifier` is appended as `:alias`.
    pub resource: Option<String>,
    /// An invoke's `InvocationType`.
    pub invocation: Given<Invocation>,
    pub parameters: Parameters,
    pub client: Client,
    /// Ends the whole call, the client's own retries included, as an abort signal does.
    pub deadline: Given<Duration>,
    /// What repeats the call, innermost first. An HTTP client's own retries are the first.
    pub wrappers: Vec<Wrapper>,
    /// How the handler ends once the wrappers have given up.
    pub exits: BySymptom<Exit>,
    pub conduct: Conduct,
    pub span: Span,
}

impl Call {
    /// A call of which only the client is known so far.
    pub fn new(client: Client, span: Span) -> Self {
        Self {
            service: None,
            operation: None,
            resource: None,
            invocation: Given::Unset,
            parameters: Parameters::default(),
            client,
            deadline: Given::Unset,
            wrappers: Vec::new(),
            exits: BySymptom::from_fn(|_| Exit::Raises(Vec::new())),
            conduct: Conduct::default(),
            span,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Client {
    Aws(AwsClient),
    Http {
        library: &'static str,
        /// How long one attempt waits for a reply. `None` is for ever.
        timeout: Valued<Option<Duration>>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sdk {
    Botocore,
    JsV2,
    JsV3,
    JavaV1,
    JavaV2,
    GoV1,
    GoV2,
    DotNetV3,
    DotNetV4,
    Rust,
    Ruby,
    Unknown,
}

#[derive(Clone, Debug, PartialEq)]
pub struct AwsClient {
    pub sdk: Sdk,
    /// The package that has the client: `botocore`, `aws-sdk`, `@aws-sdk/client-dynamodb`. For
    /// the other SDKs, the one whose release decides the rules, such as `aws-sdk-core`.
    pub package: String,
    /// The client's options under the SDK's own names, flattened with dots and uninterpreted:
    /// `retries.max_attempts`, `read_timeout`, `maxAttempts`, `requestHandler.requestTimeout`,
    /// `httpOptions.timeout`. Options that an SDK's helper class takes stand as if written inline,
    /// and a retry strategy's first argument is `retryStrategy.maxAttempts`. An object that can't
    /// be read is `Unknown` under its own name, or under `""` if it is all the options.
    /// `sdk/knobs.rs` lists the names that each SDK is set by.
    pub options: BTreeMap<String, Given<Literal>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    Null,
    Bool(bool),
    Number(f64),
    Text(String),
}

/// How a failure looks to the code that made the call, once the client has given up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Symptom {
    /// Status 500.
    Error,
    /// The service's throttling error, or status 429.
    Throttle,
    /// The client's timeout ran out.
    Timeout,
    /// A synchronous invoke answered 200 with `FunctionError`, or a synchronous execution with
    /// `status: FAILED`. For any other call it can't happen, and its entries mean nothing.
    CalleeFailed,
}

impl Symptom {
    pub const ALL: [Self; 4] = [Self::Error, Self::Throttle, Self::Timeout, Self::CalleeFailed];
}

/// One value for each [`Symptom`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BySymptom<T>([T; 4]);

impl<T> BySymptom<T> {
    pub fn from_fn(value: impl FnMut(Symptom) -> T) -> Self {
        Self(Symptom::ALL.map(value))
    }
}

impl<T> std::ops::Index<Symptom> for BySymptom<T> {
    type Output = T;

    fn index(&self, symptom: Symptom) -> &T {
        &self.0[symptom as usize]
    }
}

impl<T> std::ops::IndexMut<Symptom> for BySymptom<T> {
    fn index_mut(&mut self, symptom: Symptom) -> &mut T {
        &mut self.0[symptom as usize]
    }
}

/// A retry library, loop or recursion round a call.
#[derive(Clone, Debug, PartialEq)]
pub struct Wrapper {
    pub kind: WrapperKind,
    /// As reports name it: `tenacity`, `p-retry`, `loop`, `recursion in send`.
    pub name: String,
    /// Total attempts, the first included.
    pub attempts: Valued<Count>,
    /// The option or variable that sets `attempts`, or would: `retries`, `stop_after_attempt`.
    pub setting: Option<String>,
    /// Whether that setting counts retries, and so is one less than `attempts`.
    pub counts_retries: bool,
    pub backoff: Backoff,
    /// No retry is decided on once this much time has passed since the first attempt.
    pub give_up_after: Option<Duration>,
    /// Whether it repeats the call on each symptom, given all that the code inside it does with one.
    pub retries_on: BySymptom<bool>,
    /// It also repeats a validation error or denied access, which no retry can mend.
    pub retries_permanent_errors: bool,
    pub span: Span,
}

impl Wrapper {
    /// A hand-written wrapper that is not yet known to retry anything.
    pub fn new(name: &str, attempts: Valued<Count>, backoff: Backoff, span: Span) -> Self {
        Self {
            kind: WrapperKind::HandWritten,
            name: name.to_owned(),
            attempts,
            setting: None,
            counts_retries: false,
            backoff,
            give_up_after: None,
            retries_on: BySymptom::default(),
            retries_permanent_errors: false,
            span,
        }
    }

    /// Whether it repeats the call after an error or a throttle, which come at once.
    pub fn repeats_quick_failures(&self) -> bool {
        self.attempts.value > Count::ONE
            && (self.retries_on[Symptom::Error] || self.retries_on[Symptom::Throttle])
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WrapperKind {
    Library,
    HandWritten,
    /// A durable function's step. The function is suspended during its waits.
    DurableStep,
}

/// How a handler ends after a failed call. Where it may end in several ways, the earliest here.
#[derive(Clone, Debug, PartialEq)]
pub enum Exit {
    /// An error leaves the handler, with one of these as its `errorType`. Empty if unknown.
    Raises(Vec<String>),
    /// The handler returns, and names the item in `batchItemFailures`.
    ReportsItem(Span),
    /// The handler returns normally. The span is where the failure is caught, or the call if its
    /// status is never looked at.
    Swallows(Span),
}
