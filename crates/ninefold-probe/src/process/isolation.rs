//! Cuts a process off from every network but a loopback of its own, with no privilege.

use std::fmt::Display;
use std::fs;
use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::net::{Ipv4Addr, Ipv6Addr, TcpListener};
use std::os::fd::{AsFd, OwnedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::process::Stdio;

use nix::libc;
use nix::sched::{CloneFlags, unshare};
use rustix::net::{
    self, AddressFamily, RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, SocketType,
};
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

/// As many descriptors as the kernel passes in one message.
const SPACE: usize = rustix::cmsg_space!(ScmRights(253));

/// Settings that forbid user namespaces, each with the value at which it does.
const SWITCHES: [(&str, &str); 4] = [
    ("kernel.apparmor_restrict_unprivileged_userns", "1"),
    ("kernel.unprivileged_userns_clone", "0"),
    ("user.max_user_namespaces", "0"),
    ("user.max_net_namespaces", "0"),
];

/// The probe's end of the supervisor's standard input.
pub(super) struct Channel(UnixStream);

impl Channel {
    pub(super) fn open() -> Result<(Self, Stdio), String> {
        let (own, theirs) = UnixStream::pair().map_err(failed("making a socket pair"))?;
        Ok((Self(own), OwnedFd::from(theirs).into()))
    }

    pub(super) fn into_lifeline(self) -> UnixStream {
        self.0
    }

    /// A socket stays in the network in which it was made, whoever accepts its connections.
    pub(super) fn receive_listeners(&self) -> io::Result<Vec<TcpListener>> {
        let mut space = [MaybeUninit::uninit(); SPACE];
        let mut control = RecvAncillaryBuffer::new(&mut space);
        let flags = RecvFlags::CMSG_CLOEXEC;
        net::recvmsg(&self.0, &mut [IoSliceMut::new(&mut [0])], &mut control, flags)?;
        let descriptors = control.drain().filter_map(|message| match message {
            RecvAncillaryMessage::ScmRights(descriptors) => Some(descriptors),
            _ => None,
        });
        Ok(descriptors.flatten().map(TcpListener::from).collect())
    }
}

/// Enters new user, network and PID namespaces, and hands the probe listeners that are inside them.
pub(super) fn enter(ports: &[u16]) -> Result<(), String> {
    close_inherited_descriptors().map_err(failed("reading /proc"))?;
    enter_namespaces().map_err(|error| {
        let is_set = |(name, value): &&(&str, &str)| {
            let path = format!("/proc/sys/{}", name.replace('.', "/"));
            fs::read_to_string(path).is_ok_and(|text| text.trim() == *value)
        };
        let why = match SWITCHES.iter().find(is_set) {
            Some((name, value)) => format!("the sysctl {name} is {value}"),
            None => "a container's seccomp profile often forbids them".to_owned(),
        };
        format!("this user may not make user and network namespaces ({error}; {why})")
    })?;
    send_listeners(ports).map_err(failed("listening in the new network"))
}

/// A socket that the probe inherited would lead out of the namespace.
fn close_inherited_descriptors() -> io::Result<()> {
    let open: Vec<RawFd> = fs::read_dir("/proc/self/fd")?
        .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
        .collect();
    for descriptor in open.into_iter().filter(|&it| it > libc::STDERR_FILENO) {
        // The listing's own descriptor is among them, and is closed already.
        _ = nix::unistd::close(descriptor);
    }
    Ok(())
}

fn enter_namespaces() -> io::Result<()> {
    let (user, group) = (rustix::process::geteuid().as_raw(), rustix::process::getegid().as_raw());
    unshare(CloneFlags::CLONE_NEWUSER | CloneFlags::CLONE_NEWNET | CloneFlags::CLONE_NEWPID)?;
    fs::write("/proc/self/setgroups", "deny")?;
    fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
    fs::write("/proc/self/gid_map", format!("{group} {group} 1"))?;
    bring_loopback_up()
}

/// Sends `ip link set lo up` as in rtnetlink(7): a `nlmsghdr`, then an `ifinfomsg`.
fn bring_loopback_up() -> io::Result<()> {
    const HEADER: usize = 16;
    const LOOPBACK: u32 = 1;
    let flags = (libc::NLM_F_REQUEST | libc::NLM_F_ACK) as u16;
    let up = (libc::IFF_UP as u32).to_ne_bytes();
    let (length, kind) = ((2 * HEADER as u32).to_ne_bytes(), libc::RTM_NEWLINK.to_ne_bytes());
    let header = [&length[..], &kind, &flags.to_ne_bytes(), &[0; 8]].concat();
    let link = [[0; 4], LOOPBACK.to_ne_bytes(), up, up].concat();
    let socket = net::socket(AddressFamily::NETLINK, SocketType::RAW, None)?;
    net::send(&socket, &[header, link].concat(), SendFlags::empty())?;
    let mut reply = [0; 128];
    net::recv(&socket, &mut reply[..], RecvFlags::empty())?;
    match i32::from_ne_bytes(std::array::from_fn(|at| reply[HEADER + at])) {
        0 => Ok(()),
        negated => Err(io::Error::from_raw_os_error(-negated)),
    }
}

fn send_listeners(ports: &[u16]) -> io::Result<()> {
    let on_ipv4 = ports.iter().map(|&port| TcpListener::bind((Ipv4Addr::LOCALHOST, port)));
    let mut listeners = on_ipv4.collect::<io::Result<Vec<_>>>()?;
    // `localhost` may mean either address, where there is IPv6.
    listeners.extend(ports.iter().flat_map(|&port| TcpListener::bind((Ipv6Addr::LOCALHOST, port))));
    let descriptors: Vec<_> = listeners.iter().map(AsFd::as_fd).collect();
    let mut space = [MaybeUninit::uninit(); SPACE];
    let mut control = SendAncillaryBuffer::new(&mut space);
    if !control.push(SendAncillaryMessage::ScmRights(&descriptors)) {
        return Err(io::Error::other("too many ports are forwarded"));
    }
    net::sendmsg(io::stdin(), &[IoSlice::new(&[0])], &mut control, SendFlags::empty())?;
    Ok(())
}

/// A network namespace leaves Unix sockets with a path, such as Docker's, and a virtual machine's
/// host within reach. This holds for all that the process goes on to start.
pub(super) fn deny_other_sockets() -> Result<(), String> {
    let install = || -> Result<(), seccompiler::Error> {
        let condition = |argument, op, value: i32| {
            SeccompCondition::new(argument, SeccompCmpArgLen::Dword, op, value as u64)
        };
        let families = [libc::AF_INET, libc::AF_INET6, libc::AF_NETLINK];
        let other_family = families.map(|family| condition(0, SeccompCmpOp::Ne, family));
        let other_family = SeccompRule::new(other_family.into_iter().collect::<Result<_, _>>()?)?;
        // Runtimes need connected pairs, but one half of a datagram pair can send to any path.
        const TYPE: SeccompCmpOp = SeccompCmpOp::MaskedEq(0xf);
        let of_type = |kind| SeccompRule::new(vec![condition(1, TYPE, kind)?]);
        let rules = [
            (libc::SYS_socket, vec![other_family]),
            (libc::SYS_socketpair, vec![of_type(libc::SOCK_DGRAM)?, of_type(libc::SOCK_RAW)?]),
            // A ring makes sockets with no system call to filter.
            (libc::SYS_io_uring_setup, Vec::new()),
        ];
        // x86-64 takes each call under a second number too, that of the x32 ABI.
        let aliases: &[i64] = if cfg!(target_arch = "x86_64") { &[0, 0x4000_0000] } else { &[0] };
        let rules = aliases.iter().flat_map(|alias| {
            rules.iter().map(move |(call, rules)| (number(*call) | alias, rules.clone()))
        });
        let deny = SeccompAction::Errno(libc::EACCES as u32);
        let architecture = std::env::consts::ARCH.try_into()?;
        let filter = SeccompFilter::new(rules.collect(), SeccompAction::Allow, deny, architecture)?;
        seccompiler::apply_filter(&BpfProgram::try_from(filter)?)
    };
    install().map_err(failed("installing a seccomp filter"))
}

/// Whether anything in this network has tried an address or a port at which there is nothing.
pub(super) fn has_strayed() -> bool {
    const COUNTERS: [&str; 4] = ["OutNoRoutes", "AttemptFails", "NoPorts", "Ip6OutNoRoutes"];
    let read = |name| fs::read_to_string(format!("/proc/self/net/{name}")).unwrap_or_default();
    let (ipv4, ipv6) = (read("snmp"), read("snmp6"));
    // One has lines of names above lines of values, and the other a name and a value on each line.
    let (names, values) = (ipv4.lines().step_by(2), ipv4.lines().skip(1).step_by(2));
    let ipv4 = names.flat_map(str::split_whitespace).zip(values.flat_map(str::split_whitespace));
    let ipv6 = ipv6.split_whitespace().step_by(2).zip(ipv6.split_whitespace().skip(1).step_by(2));
    ipv4.chain(ipv6).any(|(name, value)| COUNTERS.contains(&name) && value != "0")
}

/// A C `long`, which is narrower on some machines.
fn number(call: impl Into<i64>) -> i64 {
    call.into()
}

fn failed<E: Display>(step: &'static str) -> impl Fn(E) -> String {
    move |error| format!("{step} failed ({error})")
}
