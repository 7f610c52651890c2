//! One project in each format: the function needs the SQS client, which has an older
//! `@smithy/core` than the S3 client that only its tests need.

use super::behind;
use crate::project::sample::Sample;

const MANIFEST: &str = r#"{"name": "fn", "dependencies": {"@aws-sdk/client-sqs": "^3.5.0"},
    "devDependencies": {"@aws-sdk/client-s3": "^3.5.0"}}"#;
const LOCKED: &str = "client-sqs 3.600.0, core 2.2.1";

const NPM_1: &str = r#"{"lockfileVersion": 1, "dependencies": {
  "@aws-sdk/client-s3": {"version": "3.1189.0", "dev": true, "requires": {"@smithy/core": "^3"}},
  "@aws-sdk/client-sqs": {"version": "3.600.0", "requires": {"@smithy/core": "^2"},
    "dependencies": {"@smithy/core": {"version": "2.2.1"}}},
  "@smithy/core": {"version": "3.44.0", "dev": true}}}"#;

const NPM_3: &str = r#"{"lockfileVersion": 3, "packages": {
  "": {"workspaces": ["fn", "other"]},
  "fn": {"dependencies": {"@aws-sdk/client-sqs": "^3.5.0"}},
  "other": {"dependencies": {"@aws-sdk/client-s3": "^3.5.0", "@aws-sdk/client-sqs": "^3.1000.0"}},
  "fn/node_modules/@aws-sdk/client-sqs": {"version": "3.600.0", "dependencies": {"@smithy/core": "^2"}},
  "fn/node_modules/@smithy/core": {"version": "2.2.1"},
  "node_modules/@aws-sdk/client-s3": {"version": "3.1189.0"},
  "node_modules/@aws-sdk/client-sqs": {"version": "3.1189.0"},
  "node_modules/@smithy/core": {"version": "3.44.0"}}}"#;

const YARN_1: &str = r#"# yarn lockfile v1

"@aws-sdk/client-s3@^3.5.0":
  version "3.1189.0"

"@aws-sdk/client-sqs@^3.1.0", "@aws-sdk/client-sqs@^3.5.0":
  version "3.600.0"
  dependencies:
    "@smithy/core" ">=2 <3"

"@smithy/core@>=2 <3":
  version "2.2.1"

"@smithy/core@^3":
  version "3.44.0"
"#;

const YARN_4: &str = r#"__metadata:
  version: 8

"@aws-sdk/client-s3@npm:^3.5.0":
  version: 3.1189.0

"@aws-sdk/client-sqs@npm:^3.1.0, @aws-sdk/client-sqs@npm:^3.5.0":
  version: 3.600.0
  dependencies:
    "@smithy/core": "npm:^2"

? "@smithy/core@npm:^2"
:
  version: 2.2.1

"@smithy/core@npm:^3":
  version: 3.44.0
"#;

const PNPM_5: &str = "
dependencies: {'@aws-sdk/client-sqs': 3.600.0_peer@1.0.0}
devDependencies: {'@aws-sdk/client-s3': 3.1189.0}
packages:
  /@aws-sdk/client-s3/3.1189.0: {dev: true}
  /@aws-sdk/client-sqs/3.600.0_peer@1.0.0: {dependencies: {'@smithy/core': 2.2.1}}
  /@smithy/core/2.2.1: {}
  /@smithy/core/3.44.0: {}
";

const PNPM_6: &str = "
dependencies: {'@aws-sdk/client-sqs': {specifier: ^3.5.0, version: 3.600.0(peer@1.0.0)}}
packages:
  /@aws-sdk/client-s3@3.1189.0: {dev: true}
  /@aws-sdk/client-sqs@3.600.0(peer@1.0.0): {dependencies: {'@smithy/core': 2.2.1}}
  /@smithy/core@2.2.1: {}
  /@smithy/core@3.44.0: {}
";

const PNPM_9: &str = "
importers:
  fn:
    dependencies: {'@aws-sdk/client-sqs': {specifier: ^3.5.0, version: 3.600.0(peer@1.0.0)}}
    devDependencies: {'@aws-sdk/client-s3': {specifier: ^3.5.0, version: 3.1189.0}}
packages:
  '@aws-sdk/client-sqs@3.600.0': {}
snapshots:
  '@aws-sdk/client-s3@3.1189.0': {}
  '@aws-sdk/client-sqs@3.600.0(peer@1.0.0)': {dependencies: {'@smithy/core': 2.2.1}}
  '@smithy/core@2.2.1': {}
  '@smithy/core@3.44.0': {}
";

fn locked_by(path: &str, lock: &str) -> Sample {
    Sample::node(&[
        ("package.json", r#"{"workspaces": ["fn"]}"#),
        ("fn/package.json", MANIFEST),
        (path, lock),
    ])
}

#[test]
fn each_format_gives_the_copies_that_ship() {
    for (path, lock) in [
        ("fn/npm-shrinkwrap.json", NPM_1),
        ("package-lock.json", NPM_3),
        ("yarn.lock", YARN_1),
        ("fn/yarn.lock", YARN_4),
        ("fn/pnpm-lock.yaml", PNPM_5),
        ("fn/pnpm-lock.yaml", PNPM_6),
        ("pnpm-lock.yaml", PNPM_9),
    ] {
        for text in [lock.to_owned(), format!("\u{feff}{}", lock.replace('\n', "\r\n"))] {
            let sample = locked_by(path, &text);
            assert_eq!(behind(&sample, "sqs"), LOCKED, "for {text}");
            assert_eq!(behind(&sample, "s3"), "", "for {text}");
        }
    }
}

#[test]
fn a_broken_stale_or_foreign_lock_pins_nothing() {
    let loose = "client-sqs 3.5.0 to 3.x.x";
    assert_eq!(behind(&locked_by("package-lock.json", &NPM_3[..400]), "sqs"), loose);
    assert_eq!(behind(&locked_by("yarn.lock", &format!("{YARN_1}<<<<<<< ours\n")), "sqs"), loose);
    assert_eq!(
        behind(&locked_by("package-lock.json", &NPM_3.replace("3.600.0", "3.4.0")), "sqs"),
        loose
    );
    let outside_the_workspace =
        Sample::node(&[("fn/package.json", MANIFEST), ("yarn.lock", YARN_1)]);
    assert_eq!(behind(&outside_the_workspace, "sqs"), loose);
}

#[test]
fn a_client_that_only_a_dependency_needs_ships() {
    let lock = r#"{"packages": {
      "node_modules/@aws-sdk/lib-dynamodb": {"version": "3.1189.0"},
      "node_modules/@aws-sdk/client-dynamodb": {"version": "3.1188.0", "peer": true},
      "node_modules/@smithy/core": {"version": "3.44.0"}}}"#;
    let manifest = r#"{"dependencies": {"@aws-sdk/lib-dynamodb": "^3"}}"#;
    let sample = Sample::node(&[("fn/package.json", manifest), ("fn/package-lock.json", lock)]);
    assert_eq!(behind(&sample, "dynamodb"), "client-dynamodb 3.1188.0, core 3.44.0");

    let through_a_local_package = Sample::node(&[
        ("fn/package.json", r#"{"dependencies": {"lib": "file:../lib"}}"#),
        (
            "lib/package.json",
            r#"{"dependencies": {"fn": "file:../fn", "@aws-sdk/client-s3": "3.9.0"}}"#,
        ),
    ]);
    assert_eq!(behind(&through_a_local_package, "s3"), "client-s3 3.9.0");
}
