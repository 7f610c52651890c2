//! Plays one run at a time, keeping the process warm between runs as Lambda does.

use std::pin::Pin;
use std::sync::{Arc, MutexGuard};
use std::time::Duration;

use ninefold_model::{Count, Spoken};
use tokio::runtime::Runtime;
use tokio::sync::mpsc;
use tokio::task::JoinSet;

use crate::ending::Ending;
use crate::endpoint::{
    self, Endpoint, Invocation, Ledger, Resources, RuntimeApi, Services, Signal,
};
use crate::error::read_argument;
use crate::process::{self, Launch, NotStarted, Process, Scratch};
use crate::{Error, Options};

/// Lambda allows 10 s. A laptop that bundles the code, or a busy CI machine, may need more.
const TIME_TO_LOAD: Duration = Duration::from_secs(60);
const UNNAMED_CONNECTION: &str = "a connection to something other than the endpoint";

/// What starts a run.
#[derive(Debug, Default)]
pub(crate) struct Cue {
    /// `None` for a plain command.
    pub(crate) invocation: Option<Invocation>,
    pub(crate) started_by: Option<String>,
    pub(crate) skipped_wait: Option<Duration>,
    /// When it would start if no wait were skipped, from the first run.
    pub(crate) due: Duration,
}

#[derive(Debug)]
pub(crate) struct Played {
    pub(crate) cue: Cue,
    /// Numbers the processes.
    pub(crate) process: usize,
    /// On the ledger's clock.
    pub(crate) began: Duration,
    pub(crate) duration: Duration,
    pub(crate) ending: Ending,
}

/// Why no further run is played.
#[derive(Debug)]
pub(crate) enum Halt {
    NotStarted(String),
    /// A limit or an interrupt, worded to follow "stopped".
    Stopped(String),
}

struct Warm {
    process: Process,
    invocations: mpsc::UnboundedSender<Invocation>,
    signals: mpsc::UnboundedReceiver<Signal>,
    _servers: JoinSet<()>,
}

pub(crate) struct Stage<'a> {
    pub(crate) options: &'a Options,
    pub(crate) played: Vec<Played>,
    pub(crate) halt: Option<Halt>,
    /// The end of what the last process printed.
    pub(crate) output: String,
    launch: Launch,
    timeout: Duration,
    services: Arc<Services>,
    warm: Option<Warm>,
    processes: usize,
    interrupt: Pin<Box<dyn Future<Output = ()>>>,
    runtime: Runtime,
    scratch: Scratch,
}

impl<'a> Stage<'a> {
    pub(crate) fn new(
        launch: Launch,
        scratch: Scratch,
        timeout: Duration,
        resources: Resources,
        options: &'a Options,
    ) -> Result<Self, Error> {
        if let Some((name, _)) = options.environment.iter().find(|it| process::is_reserved(&it.0)) {
            let why = "it could lead the code to real credentials or past the endpoint";
            return Err(Error::Usage(format!("--env may not set {name}: {why}")));
        }
        let mut replies = Vec::new();
        for (call, path) in &options.replies {
            replies.push((call.clone(), read_argument(path)?.text().to_owned().into()));
        }
        let ledger = Ledger::new(resources, options.max_requests);
        let interrupt = async {
            if tokio::signal::ctrl_c().await.is_err() {
                std::future::pending().await
            }
        };
        Ok(Self {
            options,
            played: Vec::new(),
            halt: None,
            output: String::new(),
            launch,
            timeout,
            services: Arc::new(Services::new(ledger, options.upstream.clone(), replies)),
            warm: None,
            processes: 0,
            interrupt: Box::pin(interrupt),
            runtime: tokio::runtime::Builder::new_current_thread().enable_all().build()?,
            scratch,
        })
    }

    pub(crate) fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.services.ledger()
    }

    /// `None` once the probe has halted.
    pub(crate) fn play(&mut self, mut cue: Cue) -> Result<Option<&Played>, Error> {
        if self.halt.is_some() {
            return Ok(None);
        }
        if let Some(tell) = self.options.on_run {
            tell(self.played.len() + 1, self.timeout);
        }
        self.ledger().open_run(self.played.len(), self.timeout);
        let mut warm = match self.warm.take().map_or_else(|| self.start(), Ok) {
            Ok(warm) => warm,
            Err(NotStarted::Probe(error)) => return Err(error),
            Err(NotStarted::Program(cause)) => {
                self.halt = Some(Halt::NotStarted(cause));
                return Ok(None);
            }
        };
        let is_command = cue.invocation.is_none();
        let first_limit = match cue.invocation.take() {
            Some(invocation) => {
                warm.invocations.send(invocation).map_or(Duration::ZERO, |()| TIME_TO_LOAD)
            }
            None => self.ledger().time_left(),
        };
        let mut ending = self.watch(&mut warm.signals, first_limit, is_command);
        if is_command && ending == Ending::Exited(Some(0)) {
            ending = Ending::Returned;
        }
        let began = self.ledger().begin();
        let duration = self.ledger().now().saturating_sub(began).min(self.timeout);
        self.warm = Some(warm);
        if is_command || !ending.leaves_it_warm() {
            self.cool();
        }
        self.played.push(Played { cue, process: self.processes, began, duration, ending });
        Ok(self.played.last().filter(|_| self.halt.is_none()))
    }

    /// Ends the process, so that the next run starts a new one.
    pub(crate) fn cool(&mut self) {
        let Some(warm) = self.warm.take() else { return };
        let remains = warm.process.end();
        self.output = remains.output;
        if remains.strayed {
            self.ledger().block(UNNAMED_CONNECTION.to_owned());
        }
    }

    /// Forgets the runs so far.
    pub(crate) fn start_over(&mut self) {
        self.cool();
        self.forget();
    }

    /// As [`Self::start_over`], but the process stays warm.
    pub(crate) fn forget(&mut self) {
        self.played.clear();
        self.ledger().clear();
    }

    /// Starts over, and has a shim tell or not tell the ledger what the handler misses in its event.
    pub(crate) fn trace_reads(&mut self, traces: bool) {
        self.start_over();
        self.launch.traces_reads = traces;
    }

    fn start(&mut self) -> Result<Warm, NotStarted> {
        let (sender, signals) = mpsc::unbounded_channel();
        let (process, listeners) =
            Process::start(&self.launch, &self.scratch, self.options, sender.clone())?;
        self.processes += 1;
        let (invocations, runtime_api) = RuntimeApi::new();
        let services = Arc::clone(&self.services);
        let endpoint = Arc::new(Endpoint { services, runtime_api, signals: sender });
        let _context = self.runtime.enter();
        let mut servers = JoinSet::new();
        let mut own_port = None;
        for listener in listeners {
            let port = listener.local_addr()?.port();
            listener.set_nonblocking(true)?;
            let listener = tokio::net::TcpListener::from_std(listener)?;
            if port == *own_port.get_or_insert(port) {
                servers.spawn(Arc::clone(&endpoint).serve(listener));
            } else {
                servers.spawn(endpoint::forward(listener, port));
            }
        }
        Ok(Warm { process, invocations, signals, _servers: servers })
    }

    /// Serves the code until its run ends.
    fn watch(
        &mut self,
        signals: &mut mpsc::UnboundedReceiver<Signal>,
        mut limit: Duration,
        mut has_begun: bool,
    ) -> Ending {
        let watch = async {
            loop {
                let signal = tokio::select! {
                    signal = tokio::time::timeout(limit, signals.recv()) => signal.ok().flatten(),
                    () = &mut self.interrupt => return Err(Halt::Stopped("by an interrupt".to_owned())),
                };
                match signal {
                    Some(Signal::Began) => {
                        (has_begun, limit) = (true, self.services.ledger().time_left());
                    }
                    Some(Signal::Ended(ending)) => return Ok(ending),
                    Some(Signal::Full) => {
                        let most = Count::Finite(self.options.max_requests);
                        return Err(Halt::Stopped(format!(
                            "after {most} requests (--max-requests)"
                        )));
                    }
                    None if has_begun => return Ok(Ending::TimedOut),
                    None => {
                        let limit = Spoken(TIME_TO_LOAD);
                        let cause = format!("it asked the Runtime API for no event within {limit}");
                        return Err(Halt::NotStarted(cause));
                    }
                }
            }
        };
        self.runtime.block_on(watch).unwrap_or_else(|halt| {
            self.halt = Some(halt);
            Ending::Stopped
        })
    }
}
