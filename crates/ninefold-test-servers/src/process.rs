//! The processes that a test starts.

use std::ffi::OsStr;
use std::process::Command;

use crate::install;

/// A command whose AWS SDK has dummy keys, and this port on 127.0.0.1 for every service.
pub fn isolate(program: impl AsRef<OsStr>, port: u16) -> Command {
    let mut command = Command::new(program);
    command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path))).envs([
        ("AWS_ENDPOINT_URL", &*format!("http://127.0.0.1:{port}")),
        ("AWS_EC2_METADATA_DISABLED", "true"),
        ("AWS_ACCESS_KEY_ID", "dummy"),
        ("AWS_SECRET_ACCESS_KEY", "dummy"),
        ("AWS_REGION", "us-east-1"),
        ("AWS_DEFAULT_REGION", "us-east-1"),
        ("AWS_CONFIG_FILE", "/dev/null"),
        ("AWS_SHARED_CREDENTIALS_FILE", "/dev/null"),
    ]);
    command
}

/// Sends a signal, such as `STOP`, to a process that the test started.
pub fn signal(process: u32, name: &str) {
    install::run(Command::new("sh").args([
        "-c",
        r#"kill -s "$0" "$1""#,
        name,
        &process.to_string(),
    ]));
}
