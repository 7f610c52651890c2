//! The process between the probe and the code.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::process::{self, Child, Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;
use std::{env, fs, thread};

use serde::{Deserialize, Serialize};

use super::isolation;

/// Holds the [`Order`]. In the arguments, other users could read the code's environment.
const ORDER: &str = "NINEFOLD_PROBE_ORDER";
const CHECK_EVERY: Duration = Duration::from_millis(5);

#[derive(Clone, Copy)]
pub(super) enum Role {
    /// Makes the namespaces, and starts the other role as their first process.
    Isolate,
    Run,
}

impl Role {
    fn argument(self) -> &'static str {
        match self {
            Self::Isolate => "--probe-isolate",
            Self::Run => "--probe-run",
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Order {
    pub(super) command: Vec<String>,
    pub(super) folder: String,
    /// For the code alone: a variable such as `LD_PRELOAD` must not act before the isolation does.
    pub(super) environment: BTreeMap<String, String>,
    /// To listen on inside the isolated network. The first is the endpoint's.
    pub(super) ports: Vec<u16>,
    pub(super) is_isolated: bool,
    /// The probe's temporary folder.
    pub(super) scratch: String,
}

/// A line of the supervisor's standard output.
#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Report {
    Started,
    NotIsolated(String),
    NotStarted(String),
    /// A process that a signal ended has no status.
    Ended {
        status: Option<i32>,
        strayed: bool,
    },
}

/// Does not return if this process was started as a probe's supervisor. A program that probes must
/// call this before it starts any thread, as only a process with one can enter a user namespace.
pub fn supervise_if_asked() {
    let Some(argument) = env::args_os().nth(1) else { return };
    let role = [Role::Isolate, Role::Run].into_iter().find(|role| argument == role.argument());
    let order = || serde_json::from_str::<Order>(&env::var(ORDER).ok()?).ok();
    let Some((role, order)) = role.and_then(|role| Some((role, order()?))) else { return };
    let outcome = match role {
        Role::Isolate => order.isolate().map_err(Report::NotIsolated),
        Role::Run => order.run(),
    };
    if let Err(failure) = outcome {
        failure.send();
    }
    process::exit(0);
}

impl Report {
    fn send(&self) {
        // With the probe gone, there is nobody to tell.
        _ = writeln!(io::stdout(), "{}", serde_json::to_string(self).unwrap_or_default());
    }
}

impl Order {
    pub(super) fn command_for(&self, role: Role) -> io::Result<Command> {
        let mut command = Command::new(env::current_exe()?);
        command.arg(role.argument()).env_clear().env(ORDER, serde_json::to_string(self)?);
        // Windows can't start a program without it.
        command.envs(env::var_os("SystemRoot").map(|root| ("SystemRoot", root)));
        Ok(command)
    }

    fn isolate(&self) -> Result<(), String> {
        isolation::enter(&self.ports)?;
        let status = self.command_for(Role::Run).and_then(|mut command| command.status());
        status
            .map(drop)
            .map_err(|error| format!("no process can start in the namespaces ({error})"))
    }

    /// In a PID namespace this is the first process, and the kernel ends all the others with it.
    fn run(&self) -> Result<(), Report> {
        if self.is_isolated {
            isolation::deny_other_sockets().map_err(Report::NotIsolated)?;
        }
        let mut child = self.spawn().map_err(Report::NotStarted)?;
        Report::Started.send();
        let (on_close, closed) = mpsc::channel();
        thread::spawn(move || on_close.send(io::copy(&mut io::stdin(), &mut io::sink())));
        let (ended, is_orphan) = loop {
            if let Ok(farewell) = closed.recv_timeout(CHECK_EVERY) {
                break (None, !matches!(farewell, Ok(1..)));
            } else if let Ok(Some(status)) = child.try_wait() {
                break (Some(status), false);
            }
        };
        kill_group(&mut child);
        _ = child.wait();
        if is_orphan {
            _ = fs::remove_dir_all(&self.scratch);
        }
        let strayed = self.is_isolated && isolation::has_strayed();
        Report::Ended { status: ended.and_then(|it| it.code()), strayed }.send();
        Ok(())
    }

    fn spawn(&self) -> Result<Child, String> {
        let (program, arguments) = self.command.split_first().ok_or("there is no command")?;
        let mut command = Command::new(program);
        command.args(arguments).current_dir(&self.folder).env_clear().envs(&self.environment);
        lead_own_group(&mut command);
        command.stdin(Stdio::null()).stdout(io::stderr()).spawn().map_err(|error| {
            match (error.kind(), program.contains(['/', '\\'])) {
                (io::ErrorKind::NotFound, false) => format!("`{program}` is not on PATH"),
                _ => format!("`{program}` can't be run on this machine ({error})"),
            }
        })
    }
}

#[cfg(unix)]
pub(super) fn lead_own_group(command: &mut Command) {
    std::os::unix::process::CommandExt::process_group(command, 0);
}

#[cfg(unix)]
fn kill_group(child: &mut Child) {
    use rustix::process::{Pid, Signal, kill_process_group};
    _ = kill_process_group(Pid::from_child(child), Signal::KILL);
    _ = child.kill();
}

#[cfg(windows)]
pub(super) fn lead_own_group(command: &mut Command) {
    const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
    std::os::windows::process::CommandExt::creation_flags(command, CREATE_NEW_PROCESS_GROUP);
}

#[cfg(windows)]
fn kill_group(child: &mut Child) {
    _ = child.kill();
}
