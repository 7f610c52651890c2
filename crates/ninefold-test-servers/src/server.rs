//! Starts each kind of server, and ends it.

use std::fs::{self, File};
use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use tempfile::TempDir;

use crate::proxy::listener;
use crate::{install, signal};

/// PostgreSQL refuses to run as root.
const NOBODY: u32 = 65_534;

#[derive(Debug)]
pub struct Server {
    pub port: u16,
    process: Child,
    /// The signal on which it ends at once, and takes its children with it.
    last_signal: &'static str,
    _folder: TempDir,
}

impl Server {
    /// Valkey or Redis.
    pub fn redis(cache: &Path) -> Self {
        let program = install::program(cache, &["valkey-server", "redis-server"], "redis-server");
        Self::start(folder(), "Ready to accept connections", "KILL", |port| {
            let mut command = program.command();
            command.args(["--bind", "127.0.0.1", "--port", port, "--save", ""]);
            command
        })
    }

    /// Its superuser and database are both `postgres`, with no password.
    pub fn postgres(cache: &Path) -> Self {
        let (program, folder) = (install::program(cache, &["postgres"], "postgresql"), folder());
        let is_root = folder.path().metadata().expect("a folder").uid() == 0;
        let as_owner = |mut command: Command| {
            if is_root {
                command.uid(NOBODY).gid(NOBODY);
            }
            command
        };
        if is_root {
            chown(&folder, Some(NOBODY), Some(NOBODY)).expect("root can give a folder away");
        }
        let flags =
            ["-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "-N"];
        install::run(
            as_owner(program.sibling("initdb").command()).args(flags).current_dir(&folder),
        );
        Self::start(folder, "ready to accept connections", "QUIT", |port| {
            let mut command = as_owner(program.command());
            command.args(["-D", "data", "-h", "127.0.0.1", "-p", port, "-k", "", "-F"]);
            command
        })
    }

    /// dynalite, which speaks DynamoDB's protocol and applies its conditions atomically.
    pub fn dynalite(cache: &Path) -> Self {
        let package = Path::new(env!("CARGO_MANIFEST_DIR")).join("dynalite");
        let script = install::npm(cache, &package).join("node_modules/dynalite/cli.js");
        Self::start(folder(), "Dynalite listening", "KILL", |port| {
            let mut command = Command::new("node");
            command.arg(&script).args([
                "--host",
                "127.0.0.1",
                "--port",
                port,
                "--createTableMs",
                "0",
            ]);
            command
        })
    }

    /// dynoxide, which unlike dynalite sends the item with a refused write, as DynamoDB does.
    pub fn dynoxide(cache: &Path) -> Self {
        let features = "cli,http-server,native-sqlite";
        let program = install::cargo(cache, "dynoxide-rs@3.2.0", features).join("dynoxide");
        Self::start(folder(), "Dynoxide listening", "KILL", |port| {
            let mut command = Command::new(&program);
            command.args(["--host", "127.0.0.1", "--port", port]);
            command
        })
    }

    pub fn process_id(&self) -> u32 {
        self.process.id()
    }

    /// Readiness is read from its log, so another program that took the port is never mistaken for it.
    fn start(
        folder: TempDir,
        ready: &str,
        last_signal: &'static str,
        command_for: impl Fn(&str) -> Command,
    ) -> Self {
        let (log, started) = (folder.path().join("log"), Instant::now());
        let read_log = || fs::read_to_string(&log).expect("its log");
        for _ in 0..3 {
            let port = listener().local_addr().expect("an address").port();
            let (mut command, output) = (command_for(&port.to_string()), File::create(&log));
            let output = output.expect("a log");
            command.current_dir(&folder).stdin(Stdio::null());
            command.stderr(output.try_clone().expect("a log")).stdout(output);
            let mut process =
                command.spawn().unwrap_or_else(|error| panic!("{command:?}: {error}"));
            while process.try_wait().expect("a child").is_none() {
                if read_log().contains(ready) {
                    return Self { port, process, last_signal, _folder: folder };
                }
                if started.elapsed() > Duration::from_secs(120) {
                    signal(process.id(), last_signal);
                }
                std::thread::sleep(Duration::from_millis(10));
            }
        }
        panic!("a server did not start:\n{}", read_log())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        signal(self.process.id(), self.last_signal);
        _ = self.process.wait();
    }
}

fn folder() -> TempDir {
    tempfile::tempdir().expect("a temporary folder")
}
