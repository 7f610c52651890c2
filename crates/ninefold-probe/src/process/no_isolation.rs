//! Stands in for `isolation` on systems that have no network namespaces.

use std::io;
use std::net::TcpListener;
use std::process::Stdio;

const CAUSE: &str = "only Linux has the namespaces for it";

pub(super) enum Channel {}

impl Channel {
    pub(super) fn open() -> Result<(Self, Stdio), String> {
        Err(CAUSE.to_owned())
    }

    pub(super) fn into_lifeline(self) -> io::Sink {
        match self {}
    }

    pub(super) fn receive_listeners(&self) -> io::Result<Vec<TcpListener>> {
        match *self {}
    }
}

pub(super) fn enter(_ports: &[u16]) -> Result<(), String> {
    Err(CAUSE.to_owned())
}

pub(super) fn deny_other_sockets() -> Result<(), String> {
    Err(CAUSE.to_owned())
}

pub(super) fn has_strayed() -> bool {
    false
}
