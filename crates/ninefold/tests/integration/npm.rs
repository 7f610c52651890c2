//! Fixtures that need real tools from npm.

use std::path::PathBuf;

use ninefold_test_servers::install;

use crate::project::fixture;

pub(crate) fn installed(name: &str) -> PathBuf {
    install::npm_app(env!("CARGO_TARGET_TMPDIR").as_ref(), &fixture(name))
}
