use super::{behind, place, version};
use crate::project::sample::Sample;

const SQS: &str = "@aws-sdk/client-sqs";

fn asking_for(range: &str) -> String {
    format!(r#"{{"dependencies": {{"{SQS}": "{range}"}}}}"#)
}

#[test]
fn ranges_in_package_json() {
    for (range, expected) in [
        ("3.600.0", "3.600.0"),
        ("^3.600.0", "3.600.0 to 3.x.x"),
        ("~3.600.1", "3.600.1 to 3.600.x"),
        ("3.x", "3.0.0 to 3.x.x"),
        (">= 3.1.0 <3.1166", "3.1.0 to 3.1165.x"),
        ("3.1.0 - 3.5.0 || 3.9.0", "3.1.0 to 3.9.0"),
        ("npm:@aws-sdk/client-sqs@3.600.0", "3.600.0"),
        ("*", "0.0.0 to x.x.x"),
        ("latest", "0.0.0 to x.x.x"),
        ("github:fork/sdk#3.1.0", "0.0.0 to x.x.x"),
    ] {
        let sample = Sample::node(&[("fn/package.json", &asking_for(range))]);
        assert_eq!(version(&sample, SQS), expected, "for {range}");
    }
}

#[test]
fn catalogs_and_overrides_replace_the_range() {
    let workspace = format!(
        "packages: [fn]\ncatalog:\n  '{SQS}': 3.1.0\ncatalogs:\n  aws:\n    '{SQS}': 3.2.0"
    );
    let with = |range, root: &str| {
        let files = [
            ("pnpm-workspace.yaml", workspace.as_str()),
            ("fn/package.json", &asking_for(range)),
            ("package.json", root),
        ];
        version(&Sample::node(&files), SQS)
    };
    assert_eq!(with("catalog:", "{}"), "3.1.0");
    assert_eq!(with("catalog:aws", "{}"), "3.2.0");
    assert_eq!(with("3.0.0", &format!(r#"{{"resolutions": {{"{SQS}": "3.3.0"}}}}"#)), "3.3.0");
}

#[test]
fn what_a_build_leaves_out_comes_from_a_layer_or_the_runtime() {
    let (own, in_layer) = (asking_for("3.1.0"), asking_for("3.2.0"));
    let sample = || {
        Sample::node(&[
            ("package.json", &own),
            ("fn/package.json", "{}"),
            ("layer/nodejs/package.json", &in_layer),
        ])
    };
    assert_eq!(version(&sample(), SQS), "runtime");
    assert_eq!(version(&sample().bundler(&[], &["aws-sdk"]), SQS), "3.1.0");
    assert_eq!(version(&sample().bundler(&[], &["@aws-sdk/*"]), SQS), "runtime");
    assert_eq!(version(&sample().bundler(&[], &["@aws-sdk/*"]).layer("layer"), SQS), "3.2.0");
}

#[test]
fn an_installed_client_brings_the_copies_that_it_resolves() {
    let installed = [
        (
            "fn/node_modules/@aws-sdk/client-sqs/package.json",
            r#"{"version": "3.5.0", "dependencies": {"@smithy/core": "^2"}}"#,
        ),
        (
            "fn/node_modules/@aws-sdk/client-sqs/node_modules/@smithy/core/package.json",
            r#"{"version": "2.1.0"}"#,
        ),
        ("fn/node_modules/@smithy/core/package.json", r#"{"version": "3.44.0"}"#),
        ("fn/node_modules/@smithy/node-http-handler/package.json", r#"{"version": "4.4.0"}"#),
    ];
    let sample = Sample::node(&installed);
    sample.write("fn/package.json", asking_for("^3").as_bytes());
    assert_eq!(behind(&sample, "sqs"), "client-sqs 3.5.0, core 2.1.0");
    sample.write("fn/package.json", asking_for("^3").replace("dep", "devDep").as_bytes());
    assert_eq!(behind(&sample, "sqs"), "");
}

#[test]
fn a_bundle_states_its_own_versions() {
    let bundled = |sections: &str| {
        let text = format!("{sections}\n\n// src/app.ts\nvar handler;\n");
        let files =
            [("package.json", &asking_for("3.1.0")[..]), ("cdk.out/asset.1/index.js", &text)];
        Sample::node(&files).at("cdk.out/asset.1", "index.handler")
    };
    let manifest = bundled(
        "// node_modules/@aws-sdk/client-sqs/package.json\nvar a = {\n  version: \"3.600.0\"\n};",
    );
    assert_eq!(behind(&manifest, "sqs"), "client-sqs 3.600.0");
    assert_eq!(place(&manifest, SQS), "cdk.out/asset.1/index.js:3");
    let literal = bundled(
        "// node_modules/@aws-sdk/client-sqs/dist-cjs/index.js\nvar version2 = \"3.1165.0\";",
    );
    assert_eq!(behind(&literal, "sqs"), "client-sqs 3.1166.0");
    let pnpm = bundled(
        "// node_modules/.pnpm/@smithy+core@3.44.0/node_modules/@smithy/core/index.js\nvar a;\n\n\
         // node_modules/.pnpm/@aws-sdk+client-sqs@3.7.0_peer@1.0.0/node_modules/@aws-sdk/client-sqs/index.js\nvar b;",
    );
    assert_eq!(behind(&pnpm, "sqs"), "client-sqs 3.7.0, core 3.44.0");
    let v2 = bundled("// node_modules/aws-sdk/lib/core.js\nupdate({ VERSION: \"2.1693.0\" });");
    assert_eq!(version(&v2, "aws-sdk"), "2.1693.0");
    assert_eq!(version(&v2, SQS), "runtime");

    let external = "// src/app.ts\nvar handler;\nexport {\n  handler\n};\n";
    let built = Sample::node(&[("package.json", &asking_for("3.1.0")), ("dist/app.mjs", external)]);
    assert_eq!(version(&built.at("dist", "app.handler"), SQS), "runtime");
}
