//! An app synthesized by the real CDK, which this test installs with npm.

use std::fs;
use std::path::Path;
use std::process::Command;

use ninefold_test_servers::install::run;
use serde_json::Value;

use crate::fixing::{fix, warnings};
use crate::npm::installed;
use crate::project::{audit, fixture, items, plain};

/// Synthesizes as the `cdk` command does, or as a bare `node app.js` does, with no metadata.
fn synthesize(app: &Path, with_metadata: bool) {
    _ = fs::remove_dir_all(app.join("cdk.out"));
    let context = format!(
        r#"{{"aws:cdk:enable-path-metadata": true, "aws:cdk:enable-asset-metadata": {with_metadata}}}"#
    );
    run(Command::new("node").arg("app.js").current_dir(app).envs([
        ("CDK_OUTDIR", "cdk.out"),
        ("CDK_CONTEXT_JSON", &context),
        ("CDK_DISABLE_CLI_TELEMETRY", "true"),
        ("NPM_CONFIG_UPDATE_NOTIFIER", "false"),
        ("AWS_EC2_METADATA_DISABLED", "true"),
    ]));
}

#[test]
fn synthesized_app_has_the_right_counts() {
    let app = installed("cdk-app");
    fs::write(app.join(".gitignore"), "cdk.out\n").unwrap();

    for with_metadata in [true, false] {
        synthesize(&app, with_metadata);
        let report = audit(&app, &["--format", "json"]).json();
        // 4 receives from another stack's queue x p-retry's 3 x the bundle's SDK, with 4 for DynamoDB.
        assert_eq!(report.counts("Shop/Orders"), ["48: 48 48 4"]);
        assert_eq!(report.counts("Shop/OnRuntimeSdk"), ["12: 12 12 1 assumed"]);
        // The function's `retryAttempts` counts, and the rule target's does not.
        assert_eq!(report.counts("Shop/Report"), ["4: 4 4 2"]);
        // LambdaInvoke's own retrier matches no function error.
        assert_eq!(report.counts("Shop/Flows/Plain"), ["2: 2 2 1"]);
        assert_eq!(report.counts("Shop/Flows/Retried"), ["8: 8 8 4"]);
        assert_eq!(report.counts("Shop/Thumbnail"), ["6: 6 6 3"]);
        let is_cdks = |name: &Value| {
            ["BucketNotificationsHandler", "AutoDeleteObjects"]
                .iter()
                .any(|it| plain(name).contains(it))
        };
        assert!(report.list("chains").iter().any(|chain| is_cdks(&chain["caller"])));
        assert!(!report.list("findings").iter().any(|finding| is_cdks(&finding["resources"])));
        assert!(report.list("not_analysed").iter().all(|gap| is_cdks(&gap["subject"])));
    }
    the_props_that_fix_prints_mend_an_app(&app);
}

/// Part of the test above, with which it shares one installation.
fn the_props_that_fix_prints_mend_an_app(app: &Path) {
    let mut source = fs::read_to_string(fixture("fixes/cdk-app.js")).expect("an app");
    let audited = |source: &str| {
        fs::write(app.join("app.js"), source).expect("an app");
        synthesize(app, true);
        audit(app, &["--format", "json"]).json()
    };
    assert_eq!(warnings(&audited(&source)).len(), 4);
    let repair = fix(app, &["--format", "json"]).json();
    let for_cdk = repair.list("left").iter().filter(|left| plain(&left["reason"]).contains("CDK"));
    for step in for_cdk.flat_map(|left| items(&left["by_hand"])).map(plain) {
        let (slot, text) = match step.split_once(": ").filter(|_| step.starts_with("Shop/")) {
            Some((path, props)) => (path.split(':').next().unwrap_or(path), format!("{props},")),
            None if source.contains(&step) => continue,
            None => ("statements", step.clone()),
        };
        let slot = format!("/* {slot} */");
        assert!(source.contains(&slot), "{step}");
        source = source.replace(&slot, &format!("{text} {slot}"));
    }
    let after = audited(&source);
    assert!(warnings(&after).is_empty(), "{source}");
    let counts =
        ["Worker", "Reader", "Listener"].map(|name| after.counts(&format!("Shop/{name}")).concat());
    assert!(
        counts.iter().zip(["10: ", "6: ", "6: "]).all(|(it, start)| it.starts_with(start)),
        "{counts:?}"
    );
}
