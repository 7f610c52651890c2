//! Starts the code under a supervisor that cuts it off from the network, and that outlives no probe.
//!
//! The supervisor is this same executable. Its standard input is a lifeline: when that closes,
//! because a run is over or the probe was killed, it ends the code and all that the code started.
//! If it closes with no farewell, the probe is gone, and the supervisor also removes its folder.

mod environment;
#[cfg(target_os = "linux")]
mod isolation;
#[cfg(not(target_os = "linux"))]
#[path = "no_isolation.rs"]
mod isolation;
mod supervisor;

use std::collections::{BTreeMap, VecDeque};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpListener};
use std::process::{Child, Stdio};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::thread;
use std::time::Duration;

use camino::Utf8PathBuf;
use tokio::sync::mpsc::UnboundedSender;

pub(crate) use self::environment::{Scratch, is_reserved};
pub use self::supervisor::supervise_if_asked;
use self::supervisor::{Order, Report, Role};
use crate::ending::Ending;
use crate::endpoint::Signal;
use crate::{Error, Options};

/// The endpoint's port in the isolated network, unless that one is forwarded.
const INNER_PORT: u16 = 19_009;
const OUTPUT_KEPT: usize = 8 << 10;
/// Without isolation, a process that left its group may hold the output open for ever.
const WAIT_FOR_OUTPUT: Duration = Duration::from_millis(500);

/// What to run.
#[derive(Clone, Debug)]
pub(crate) struct Launch {
    /// The program, then its arguments.
    pub(crate) command: Vec<String>,
    pub(crate) folder: Utf8PathBuf,
    pub(crate) variables: BTreeMap<String, String>,
    /// One of our shims runs it, and sends its HTTP requests to the endpoint.
    pub(crate) has_shim: bool,
    /// The shim notes what the handler looks for in its event and does not find.
    pub(crate) traces_reads: bool,
}

/// Why there is no process.
pub(crate) enum NotStarted {
    /// The program can't be run, which the text explains.
    Program(String),
    Probe(Error),
}

impl From<io::Error> for NotStarted {
    fn from(error: io::Error) -> Self {
        Self::Probe(error.into())
    }
}

pub(crate) struct Process {
    supervisor: Child,
    lifeline: Box<dyn Write + Send>,
    /// Gives whether the code tried to reach anything else, once it has ended.
    watcher: thread::JoinHandle<bool>,
    output: Output,
}

/// What is left of a process.
pub(crate) struct Remains {
    pub(crate) strayed: bool,
    pub(crate) output: String,
}

impl Process {
    /// Also gives the endpoint's listener, and after it those of the forwarded ports.
    pub(crate) fn start(
        launch: &Launch,
        scratch: &Scratch,
        options: &Options,
        signals: UnboundedSender<Signal>,
    ) -> Result<(Self, Vec<TcpListener>), NotStarted> {
        let is_isolated = !options.allow_network;
        let outside = options.allow_network.then(|| TcpListener::bind((Ipv4Addr::LOCALHOST, 0)));
        let outside = outside.transpose()?;
        let port = match &outside {
            Some(listener) => listener.local_addr()?.port(),
            None => (INNER_PORT..).find(|it| !options.forward.contains(it)).unwrap_or(INNER_PORT),
        };
        let order = Order {
            command: launch.command.clone(),
            folder: launch.folder.to_string(),
            environment: environment::of(launch, scratch, options, port),
            ports: [&[port], &options.forward[..]].concat(),
            is_isolated,
            scratch: scratch.path().to_string(),
        };
        let (channel, input) = match is_isolated {
            true => isolation::Channel::open().map(|(own, theirs)| (Some(own), theirs)),
            false => Ok((None, Stdio::piped())),
        }
        .map_err(|cause| NotStarted::Probe(Error::NotIsolated(cause)))?;
        let mut command = order.command_for(if is_isolated { Role::Isolate } else { Role::Run })?;
        // An interrupt from the terminal is for the probe, which then ends the rest in order.
        supervisor::lead_own_group(&mut command);
        command.stdin(input).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut supervisor = command.spawn()?;
        drop(command);
        let pipes = supervisor.stdout.take().zip(supervisor.stderr.take());
        let broken = || io::Error::from(io::ErrorKind::BrokenPipe);
        let (reports, output) = pipes.ok_or_else(broken)?;
        let mut reports = (BufReader::new(reports).lines().map_while(Result::ok))
            .filter_map(|line| serde_json::from_str::<Report>(&line).ok());
        let output = Output::collect(output, options.show_output);
        match reports.next() {
            Some(Report::Started) => {}
            other => {
                supervisor.wait()?;
                return Err(match other {
                    Some(Report::NotIsolated(cause)) => {
                        NotStarted::Probe(Error::NotIsolated(cause))
                    }
                    Some(Report::NotStarted(cause)) => NotStarted::Program(cause),
                    _ => io::Error::other(format!("no supervisor: {}", output.finish())).into(),
                });
            }
        }
        let (listeners, lifeline): (_, Box<dyn Write + Send>) = match channel {
            Some(channel) => (channel.receive_listeners()?, Box::new(channel.into_lifeline())),
            None => {
                (Vec::from_iter(outside), Box::new(supervisor.stdin.take().ok_or_else(broken)?))
            }
        };
        let watcher = thread::spawn(move || {
            let (status, strayed) = match reports.next() {
                Some(Report::Ended { status, strayed }) => (status, strayed),
                _ => (None, false),
            };
            _ = signals.send(Signal::Ended(Ending::Exited(status)));
            strayed
        });
        Ok((Self { supervisor, lifeline, watcher, output }, listeners))
    }

    /// Kills the code unless it has ended, and waits until nothing of it is left.
    pub(crate) fn end(mut self) -> Remains {
        // The supervisor may have ended already.
        _ = self.lifeline.write_all(b"farewell");
        drop(self.lifeline);
        _ = self.supervisor.wait();
        Remains { strayed: self.watcher.join().unwrap_or(false), output: self.output.finish() }
    }
}

/// The end of what the code prints.
struct Output {
    kept: Arc<Mutex<VecDeque<u8>>>,
    closed: mpsc::Receiver<()>,
}

impl Output {
    fn collect(mut pipe: impl Read + Send + 'static, is_shown: bool) -> Self {
        let (on_close, closed) = mpsc::channel();
        let output = Self { kept: Arc::default(), closed };
        let kept = Arc::clone(&output.kept);
        thread::spawn(move || {
            let mut buffer = [0; OUTPUT_KEPT];
            while let Ok(length @ 1..) = pipe.read(&mut buffer) {
                if is_shown {
                    _ = io::stderr().write_all(&buffer[..length]);
                }
                let mut kept = kept.lock().unwrap_or_else(PoisonError::into_inner);
                kept.extend(&buffer[..length]);
                let excess = kept.len().saturating_sub(OUTPUT_KEPT);
                kept.drain(..excess);
            }
            _ = on_close.send(());
        });
        output
    }

    fn finish(self) -> String {
        _ = self.closed.recv_timeout(WAIT_FOR_OUTPUT);
        let mut kept = self.kept.lock().unwrap_or_else(PoisonError::into_inner);
        String::from_utf8_lossy(kept.make_contiguous()).into_owned()
    }
}
