//! The network between a client and a server, to count round trips and to break.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::spawn;

/// Forwards connections to a port on 127.0.0.1.
#[derive(Debug)]
pub struct Proxy {
    pub port: u16,
    shared: Shared,
}

#[derive(Clone, Debug, Default)]
struct Shared(Arc<Mutex<State>>);

#[derive(Debug, Default)]
struct State {
    round_trips: u32,
    awaits_reply: bool,
    /// What marks the request whose reply is to be lost, and how many such requests pass first.
    doomed: Option<(String, u32)>,
    loses_next_reply: bool,
    replies_lost: u32,
    is_down: bool,
    has_ended: bool,
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().expect("no panic")
    }
}

impl State {
    fn passes_request(&mut self, bytes: &[u8]) -> bool {
        self.round_trips += u32::from(!std::mem::replace(&mut self.awaits_reply, true));
        self.doomed = match self.doomed.take() {
            Some((mark, spared)) if String::from_utf8_lossy(bytes).contains(&mark) => {
                self.loses_next_reply = spared == 0;
                spared.checked_sub(1).map(|spared| (mark, spared))
            }
            other => other,
        };
        !self.is_down
    }

    fn passes_reply(&mut self, _: &[u8]) -> bool {
        self.awaits_reply = false;
        self.replies_lost += u32::from(self.loses_next_reply);
        !std::mem::take(&mut self.loses_next_reply)
    }
}

impl Proxy {
    pub fn to(server_port: u16) -> Self {
        let (listener, shared) = (listener(), Shared::default());
        let proxy = Self { port: listener.local_addr().expect("an address").port(), shared };
        let shared = proxy.shared.clone();
        spawn(move || {
            for client in listener.incoming().flatten().take_while(|_| !shared.lock().has_ended) {
                let server = TcpStream::connect(("127.0.0.1", server_port)).expect("the server");
                relay(&client, &server, shared.clone(), State::passes_request);
                relay(&server, &client, shared.clone(), State::passes_reply);
            }
        });
        proxy
    }

    /// Those since the last call. Requests that are sent together count as one.
    pub fn take_round_trips(&self) -> u32 {
        std::mem::take(&mut self.shared.lock().round_trips)
    }

    /// After `spared` requests that hold `mark`, passes one more, and cuts its connection when the reply comes.
    pub fn lose_reply_to(&self, mark: &str, spared: u32) {
        self.shared.lock().doomed = Some((mark.to_owned(), spared));
    }

    pub fn replies_lost(&self) -> u32 {
        self.shared.lock().replies_lost
    }

    /// While it is down, each request cuts its connection and reaches no server.
    pub fn set_down(&self, is_down: bool) {
        self.shared.lock().is_down = is_down;
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.shared.lock().has_ended = true;
        _ = TcpStream::connect(("127.0.0.1", self.port));
    }
}

/// On a port that is free.
pub(crate) fn listener() -> TcpListener {
    TcpListener::bind("127.0.0.1:0").expect("a free port")
}

fn relay(from: &TcpStream, to: &TcpStream, shared: Shared, passes: fn(&mut State, &[u8]) -> bool) {
    let [mut from, mut to] = [from, to].map(|stream| stream.try_clone().expect("a socket"));
    _ = to.set_nodelay(true);
    spawn(move || {
        let mut buffer = vec![0; 65_536];
        while let Ok(count @ 1..) = from.read(&mut buffer) {
            let is_passed = passes(&mut shared.lock(), &buffer[..count]);
            if !is_passed || to.write_all(&buffer[..count]).is_err() {
                break;
            }
        }
        _ = [from, to].map(|stream| stream.shutdown(Shutdown::Both));
    });
}
