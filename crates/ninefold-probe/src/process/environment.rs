//! The environment that the code gets: enough to find its tools, and nothing that leads to AWS.

use std::collections::BTreeMap;
use std::{env, fs, io};

use camino::{Utf8Path, Utf8PathBuf};
use tempfile::TempDir;

use super::Launch;
use crate::Options;
use crate::aws::REGION;

/// What says where interpreters and their packages are.
const INHERITED: &str = "PATH HOME USER LANG LC_ALL TMPDIR LD_LIBRARY_PATH DYLD_LIBRARY_PATH \
    PYTHONPATH PYTHONHOME VIRTUAL_ENV CONDA_PREFIX PYENV_ROOT PYENV_VERSION NODE_PATH VOLTA_HOME \
    ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR JAVA_HOME CLASSPATH GOROOT GOPATH GOCACHE GOMODCACHE \
    DOTNET_ROOT NUGET_PACKAGES GEM_HOME GEM_PATH RUBYLIB BUNDLE_GEMFILE BUNDLE_PATH RBENV_ROOT \
    RBENV_VERSION CARGO_HOME RUSTUP_HOME RUSTUP_TOOLCHAIN \
    SystemRoot PATHEXT USERPROFILE APPDATA LOCALAPPDATA TEMP TMP";

/// The code may change these.
const DEFAULTS: [(&str, &str); 13] = [
    ("AWS_REGION", REGION),
    ("AWS_DEFAULT_REGION", REGION),
    // A few operations put a prefix before the endpoint's host, which an address can't take.
    ("AWS_DISABLE_HOST_PREFIX_INJECTION", "true"),
    ("AWS_SDK_JS_SUPPRESS_MAINTENANCE_MODE_MESSAGE", "1"),
    // No tracing daemon runs here.
    ("AWS_XRAY_SDK_ENABLED", "false"),
    ("AWS_XRAY_CONTEXT_MISSING", "IGNORE_ERROR"),
    ("POWERTOOLS_TRACE_DISABLED", "true"),
    ("POWERTOOLS_TRACE_ENABLED", "false"),
    // .NET's diagnostics listen on a Unix socket.
    ("DOTNET_EnableDiagnostics", "0"),
    ("DOTNET_CLI_TELEMETRY_OPTOUT", "1"),
    ("NPM_CONFIG_UPDATE_NOTIFIER", "false"),
    ("PYTHONDONTWRITEBYTECODE", "1"),
    ("PYTHONUNBUFFERED", "1"),
];

/// How the names start that give an SDK credentials, settings files or another endpoint.
const RESERVED: &str = "AWS_ACCESS_KEY AWS_SECRET_ACCESS_KEY AWS_SECRET_KEY AWS_SESSION_TOKEN \
    AWS_SECURITY_TOKEN AWS_BEARER_TOKEN AWS_PROFILE AWS_DEFAULT_PROFILE AWS_CONFIG_FILE \
    AWS_SHARED_CREDENTIALS_FILE AWS_CONTAINER_ AWS_WEB_IDENTITY AWS_EC2_METADATA AWS_ENDPOINT_URL \
    AWS_IGNORE_CONFIGURED_ENDPOINT_URLS AWS_USE_FIPS AWS_USE_DUALSTACK AWS_LAMBDA_RUNTIME_API \
    AWS_SDK_LOAD_CONFIG AWS_CREDENTIAL_PROFILES_FILE BOTO_CONFIG HTTP_PROXY HTTPS_PROXY ALL_PROXY \
    NO_PROXY NINEFOLD_PROBE";

const FILES: [(&str, &str); 8] = [
    ("empty", ""),
    ("layers.cjs", include_str!("../../shims/layers.cjs")),
    ("ninefold_reads.py", include_str!("../../shims/ninefold_reads.py")),
    ("ninefold_runtime.py", include_str!("../../shims/ninefold_runtime.py")),
    ("reads.cjs", include_str!("../../shims/reads.cjs")),
    ("redirect.cjs", include_str!("../../shims/redirect.cjs")),
    ("resolve.mjs", include_str!("../../shims/resolve.mjs")),
    ("runtime.cjs", include_str!("../../shims/runtime.cjs")),
];

/// A temporary folder that holds the shims.
pub(crate) struct Scratch {
    path: Utf8PathBuf,
    _folder: TempDir,
}

impl Scratch {
    pub(crate) fn new() -> io::Result<Self> {
        let folder = tempfile::Builder::new().prefix("ninefold-probe-").tempdir()?;
        let path = Utf8PathBuf::try_from(folder.path().to_owned()).map_err(io::Error::other)?;
        FILES.iter().try_for_each(|(name, text)| fs::write(path.join(name), text))?;
        Ok(Self { path, _folder: folder })
    }

    pub(crate) fn path(&self) -> &Utf8Path {
        &self.path
    }
}

/// Whether only the probe may set a variable.
pub(crate) fn is_reserved(name: &str) -> bool {
    let name = name.to_uppercase();
    RESERVED.split(' ').any(|start| name.starts_with(start))
}

pub(super) fn of(
    launch: &Launch,
    scratch: &Scratch,
    options: &Options,
    port: u16,
) -> BTreeMap<String, String> {
    let own = |(name, value): (&str, &str)| (name.to_owned(), value.to_owned());
    let inherited = INHERITED.split(' ').filter_map(|it| Some((it.to_owned(), env::var(it).ok()?)));
    let mut variables: BTreeMap<_, _> = inherited.chain(DEFAULTS.map(own)).collect();
    let chosen = launch.variables.clone().into_iter().chain(options.environment.clone());
    variables.extend(chosen.filter(|(name, _)| !is_reserved(name)));

    let (address, empty) = (format!("127.0.0.1:{port}"), scratch.path.join("empty"));
    let url = format!("http://{address}");
    let forwarded: Vec<_> = options.forward.iter().map(u16::to_string).collect();
    variables.extend(
        [
            ("AWS_ACCESS_KEY_ID", "dummy"),
            ("AWS_SECRET_ACCESS_KEY", "dummy"),
            ("AWS_SESSION_TOKEN", "dummy"),
            ("AWS_EC2_METADATA_DISABLED", "true"),
            ("AWS_CONFIG_FILE", empty.as_str()),
            ("AWS_SHARED_CREDENTIALS_FILE", empty.as_str()),
            // Without these, JavaScript v2 and Java v1 look for a profile in the user's `~/.aws`.
            ("AWS_SDK_LOAD_CONFIG", "1"),
            ("AWS_CREDENTIAL_PROFILES_FILE", empty.as_str()),
            ("BOTO_CONFIG", empty.as_str()),
            ("AWS_ENDPOINT_URL", &url),
            ("NINEFOLD_PROBE_PORT", &port.to_string()),
            ("NINEFOLD_PROBE_FORWARDED", &forwarded.join(",")),
        ]
        .map(own),
    );
    if variables.contains_key("AWS_LAMBDA_FUNCTION_NAME") {
        variables.insert("AWS_LAMBDA_RUNTIME_API".to_owned(), address);
    }
    variables.extend(launch.traces_reads.then(|| own(("NINEFOLD_PROBE_TRACE_READS", "1"))));
    if !launch.has_shim {
        // As a proxy, the endpoint learns the name of each host that it blocks.
        variables.extend(["HTTPS_PROXY", "https_proxy"].map(|name| own((name, &url))));
    }
    let redirect = serde_json::Value::from(scratch.path.join("redirect.cjs").as_str());
    let node_options = variables.entry("NODE_OPTIONS".to_owned()).or_default();
    *node_options = format!("--require {redirect} {node_options}");
    variables
}
