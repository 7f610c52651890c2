mod compiled;
mod garbled;
mod node;
mod node_locks;
mod python;

use ninefold_model::{AwsClient, Call, Client, PackageVersion, Sdk};

use crate::project::sample::{Sample, nowhere};

/// `1.2.3`, `1.2.3 to 1.x.x`, or `runtime`.
fn shown(version: Option<&PackageVersion>) -> String {
    match version {
        Some(PackageVersion::Pinned(version, _)) => version.to_string(),
        Some(PackageVersion::Range { lowest, highest, .. }) => {
            format!("{lowest} to {highest}").replace(&u64::MAX.to_string(), "x")
        }
        None => "runtime".to_owned(),
    }
}

fn version(sample: &Sample, package: &str) -> String {
    shown(sample.open().unwrap().version_of(package).as_ref())
}

/// Where a package is pinned.
fn place(sample: &Sample, package: &str) -> String {
    match sample.open().unwrap().version_of(package) {
        Some(PackageVersion::Pinned(_, span)) => span.to_string(),
        other => shown(other.as_ref()),
    }
}

/// What decides how a call on this v3 client retries.
fn behind(sample: &Sample, client: &str) -> String {
    let package = format!("@aws-sdk/client-{client}");
    let client = AwsClient { sdk: Sdk::JsV3, package, options: [].into() };
    let call = Call::new(Client::Aws(client), nowhere());
    let packages = sample.open().unwrap().packages(&[call]);
    let named = packages.iter().map(|(name, version)| {
        format!("{} {}", name.rsplit('/').next().unwrap(), shown(Some(version)))
    });
    named.collect::<Vec<_>>().join(", ")
}
