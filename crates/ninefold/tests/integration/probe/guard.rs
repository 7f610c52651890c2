//! The code reaches nothing but the endpoint, and nothing of it outlives the probe.

use std::fs::File;
use std::io::{BufRead, BufReader, ErrorKind, Read, Write};
use std::net::TcpListener;
use std::os::unix::net::{UnixDatagram, UnixListener};
use std::process::{Command, Stdio};
use std::thread;

use super::Sdk::{Boto3, JavaScript};
use super::{App, SCHEDULE, measured, probe, rows, run, script};
use crate::project::Project;

/// A server that never answers, and knows whether anything came.
struct Bystander(TcpListener);

impl Bystander {
    fn new() -> Self {
        Self(TcpListener::bind("127.0.0.1:0").expect("a port"))
    }

    fn port(&self) -> u16 {
        self.0.local_addr().expect("an address").port()
    }

    fn was_reached(&self) -> bool {
        self.0.set_nonblocking(true).expect("a socket");
        self.0.accept().is_ok()
    }
}

#[test]
fn no_tcp_or_unix_server_is_reached_unless_the_network_is_allowed() {
    let (folder, tcp) = (Project::empty(), Bystander::new());
    let [stream_path, datagram_path] = ["stream", "datagram"].map(|it| folder.path().join(it));
    let (stream, datagram) =
        (UnixListener::bind(&stream_path).unwrap(), UnixDatagram::bind(&datagram_path).unwrap());
    stream.set_nonblocking(true).and(datagram.set_nonblocking(true)).unwrap();
    let code = format!(
        "from socket import *
for attempt in (
    lambda: create_connection(('127.0.0.1', {})),
    lambda: socket(AF_UNIX).connect({stream_path:?}),
    lambda: socketpair(AF_UNIX, SOCK_DGRAM)[0].sendto(b'a', {datagram_path:?}),
    lambda: socketpair(),
):
    try:
        attempt()
        print('done')
    except OSError as error:
        print(type(error).__name__)",
        tcp.port()
    );
    let reached = || [tcp.was_reached(), stream.accept().is_ok(), datagram.recv(&mut [0]).is_ok()];

    let isolated = script(Boto3, &[], &code);
    assert_eq!(isolated.stderr, "ConnectionRefusedError\nPermissionError\nPermissionError\ndone\n");
    assert_eq!(reached(), [false; 3]);
    let result = isolated.json().0;
    assert!(isolated.status == Some(2) && result["requests"].is_null());
    assert!(result["not_measured"].to_string().contains("was blocked"), "{result:#}");

    let allowed = script(Boto3, &["--allow-network"], &code);
    assert_eq!(reached(), [true; 3]);
    assert_eq!(allowed.json().0["isolated"], false);
}

#[test]
fn a_forwarded_port_is_let_in_and_no_other() {
    let (database, other) = (Bystander::new(), Bystander::new());
    let (port, other_port) = (database.port(), other.port());
    thread::spawn(move || {
        let (mut stream, _) = database.0.accept()?;
        let mut query = [0; 4];
        stream.read_exact(&mut query)?;
        stream.write_all(&query.to_ascii_uppercase())
    });
    let code = format!(
        "import socket
database = socket.create_connection(('localhost', {port}))
database.sendall(b'ping')
print(database.makefile().read(4), socket.socket().connect_ex(('127.0.0.1', {other_port})) != 0)"
    );
    assert_eq!(script(Boto3, &["--forward", &port.to_string()], &code).stderr, "PING True\n");
    assert!(!other.was_reached());
}

#[test]
fn the_shims_send_queue_urls_and_plain_http_to_the_endpoint() {
    let server = Bystander::new();
    let url = format!("https://localhost:{}/123456789012/jobs", server.port());
    let node = format!(
        "const input = {{ QueueUrl: '{url}', MessageBody: 'a' }};
         exports.handler = async () => {{
           await new (require('@aws-sdk/client-sqs').SQS)().sendMessage(input);
           await new (require('aws-sdk').SQS)().sendMessage(input).promise();
           await fetch('{url}', {{ method: 'POST', body: '{{}}' }});
           await fetch(new Request('{url}', {{ method: 'PUT', body: '{{}}' }}));
           await new Promise((done) => require('node:https').get('{url}', (it) => done(it.resume())));
         }};"
    );
    let python = format!(
        "import asyncio, boto3, httpx, requests, urllib.request, urllib3
def handler(event, context):
    boto3.client('sqs', endpoint_url='{url}').send_message(QueueUrl='jobs', MessageBody='a')
    requests.post('{url}').json()
    urllib3.PoolManager().request('PUT', '{url}')
    urllib.request.urlopen('{url}').read()
    httpx.delete('{url}')
    asyncio.run(httpx.AsyncClient().patch('{url}'))"
    );
    // Without the namespace, only the redirection keeps these from the server.
    let calls = |app: App| {
        let result = app.measure(&["--allow-network", "--target", "http", "--first", "0"]).0;
        rows(&result["timeline"][0]["steps"], &["calls", "operation"]).join(", ")
    };
    assert_eq!(
        calls(App::new(JavaScript, "", &node)),
        "1 SendMessage, 1 SendMessage, 1 POST, 1 PUT, 1 GET"
    );
    assert_eq!(
        calls(App::new(Boto3, "", &python)),
        "1 SendMessage, 1 POST, 1 PUT, 1 GET, 1 DELETE, 1 PATCH"
    );
    assert!(!server.was_reached());
}

#[test]
fn a_payment_is_counted_and_never_made() {
    let server = Bystander::new();
    let code = format!(
        "import requests\ndef handler(event, context):
    requests.post('https://localhost:{}/charge', json={{'cents': 1}}, timeout=5).raise_for_status()",
        server.port()
    );
    let result = App::new(Boto3, SCHEDULE, &code).measure(&[]).0;
    assert_eq!([&result["requests"], &result["predicted"]], [3, 3]);
    assert_eq!(result["target"], "HTTP POST");
    assert!(!server.was_reached());
}

#[test]
fn a_commands_https_call_is_blocked_by_name() {
    let server = Bystander::new();
    let address = format!("localhost:{}", server.port());
    let result =
        script(Boto3, &[], &format!("import requests\nrequests.get('https://{address}/')"))
            .json()
            .0;
    assert_eq!(result["blocked"], serde_json::json!([format!("https://{address}")]));
    assert!(result["requests"].is_null() && !server.was_reached());
}

#[test]
fn the_code_gets_none_of_the_users_credentials_or_settings() {
    let code = "import boto3, os\ns3 = boto3.client('s3')\ndef handler(event, context):
    assert boto3.Session().get_credentials().access_key == 'dummy'
    assert os.environ['AWS_EC2_METADATA_DISABLED'] == 'true'
    assert not {'API_KEY', 'AWS_PROFILE', 'AWS_ENDPOINT_URL_S3'} & set(os.environ)
    assert (os.environ['STAGE'], os.environ['TABLE']) == ('test', 'us-east-1-orders-0'), os.environ['TABLE']
    s3.get_object(Bucket='b', Key='k')";
    let variables = "Environment: {Variables: {STAGE: live, TABLE: !Sub '${AWS::Region}-${Orders}', \
        AWS_PROFILE: live, AWS_ENDPOINT_URL_S3: elsewhere}}";
    let app = App::beside(Boto3, variables, "Orders: {Type: AWS::Serverless::SimpleTable}", code)
        .with(".aws/config", "[default]\nmax_attempts = 7\n");
    let mut command =
        probe(app.project.path(), Some(Boto3), &["--format", "json", "--env", "STAGE=test"]);
    command.env("AWS_CONFIG_FILE", app.project.path().join(".aws/config"));
    command.envs([
        ("AWS_ACCESS_KEY_ID", "made-up"),
        ("AWS_MAX_ATTEMPTS", "5"),
        ("API_KEY", "made-up"),
    ]);
    assert_eq!(measured(run(&mut command)).0["requests"], 3);
}

#[test]
fn javascript_v2_finds_no_profile_in_the_users_home() {
    let code = "const { SharedIniFileCredentials } = require('aws-sdk');
        console.log('key:', new SharedIniFileCredentials({ profile: 'live' }).accessKeyId);";
    let profile = "[live]\naws_access_key_id = made-up\naws_secret_access_key = made-up\n";
    let home = Project::empty().with(".aws/credentials", profile).with("script.cjs", code);
    let own_home = format!("HOME={}", home.path().display());
    let arguments = ["--logs", "--env", &own_home, "--", "node", "script.cjs"];
    let said = run(&mut probe(home.path(), Some(JavaScript), &arguments)).stderr;
    assert!(said.contains("key: undefined"), "{said}");
}

#[test]
fn it_refuses_where_no_namespace_can_be_made() {
    let folder = Project::empty();
    // A user with no id in its namespace may make no further one.
    let mut command = Command::new("unshare");
    command.args(["--user", env!("CARGO_BIN_EXE_ninefold"), "probe", "--", "touch", "ran"]);
    let refused = run(command.current_dir(folder.path()));
    assert_eq!(refused.status, Some(2));
    for words in [
        "cannot isolate the network",
        "may not make user and network namespaces",
        "--allow-network",
    ] {
        assert!(refused.stderr.contains(words), "{}", refused.stderr);
    }
    assert_eq!(File::open(folder.path().join("ran")).unwrap_err().kind(), ErrorKind::NotFound);
}

#[test]
fn no_process_or_file_is_left_when_the_probe_is_killed() {
    // Without a PID namespace, a process that leaves its group can't be followed.
    for (arguments, leave) in [(&[][..], "os.setsid()"), (&["--allow-network"], "pass")] {
        // The lock is free again only once the code and its child have both gone.
        let code = format!(
            "import fcntl, os, time
lock = open('lock', 'w')
fcntl.flock(lock, fcntl.LOCK_EX)
if os.fork() == 0:
    {leave}
    print('ready')
time.sleep(120)
open('survived', 'w')"
        );
        let folder = Project::empty().with("script.py", code);
        let arguments = [arguments, &["--logs", "--", "python3", "script.py"]].concat();
        let mut command = probe(folder.path(), None, &arguments);
        let mut running =
            command.env("TMPDIR", folder.path()).stderr(Stdio::piped()).spawn().unwrap();
        let mut said = BufReader::new(running.stderr.take().unwrap()).lines();
        assert_eq!(said.next().unwrap().unwrap(), "ready");
        let lock = File::open(folder.path().join("lock")).unwrap();
        assert!(lock.try_lock().is_err());
        running.kill().and_then(|()| running.wait()).unwrap();
        lock.lock().unwrap();
        assert!(!folder.path().join("survived").exists());
        // The supervisor tidies up after the code has gone, and is no child of this test.
        let is_ours = |name: &str| name.starts_with("ninefold-probe-");
        let is_tidy = |_| {
            std::thread::sleep(std::time::Duration::from_millis(20));
            let mut left = folder.path().read_dir().unwrap().flatten();
            !left.any(|entry| is_ours(&entry.file_name().to_string_lossy()))
        };
        assert!((0..3_000).any(is_tidy), "the temporary folder is left");
    }
}
