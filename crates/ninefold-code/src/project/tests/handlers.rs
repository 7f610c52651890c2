use ninefold_model::{Code, Given, Host};
use ninefold_syntax::Source;

use crate::project::Language;
use crate::project::sample::Sample;

/// The handler's file and export, or the reason and remedy.
fn opened(sample: &Sample) -> String {
    match sample.open() {
        Ok(project) => format!("{} {}", project.entry.source.shown_as(), project.export.join(">")),
        Err(gap) => {
            [Some(gap.reason), gap.remedy].into_iter().flatten().collect::<Vec<_>>().join(": ")
        }
    }
}

fn with_empty_files(runtime: &str, paths: &str) -> Sample {
    Sample::new(runtime, &paths.split_whitespace().map(|path| (path, "")).collect::<Vec<_>>())
}

#[test]
fn handlers_are_found_as_the_runtime_finds_them() {
    let (python, node) = ("python3.13", "nodejs22.x");
    for (runtime, files, code, handler, expected) in [
        (python, "fn/src/app.py", "fn", "src/app.run", "fn/src/app.py run"),
        (python, "fn/pkg/mod.py", "fn", "pkg.mod.run", "fn/pkg/mod.py run"),
        (python, "fn/pkg/__init__.py", "fn", "pkg.run", "fn/pkg/__init__.py run"),
        (python, "fn/my-app.py", "fn/my-app.py", "my-app.run", "fn/my-app.py run"),
        (node, "fn/app.mjs", "fn", "./app.api.run", "fn/app.mjs api>run"),
        (node, "fn/app.js fn/app.ts", "fn", "app.run", "fn/app.js run"),
        (node, "fn/a.lambda.cts", "fn", "a.lambda.run", "fn/a.lambda.cts run"),
        ("", "fn/app.cjs", "fn", "app.run", "fn/app.cjs run"),
        ("${Runtime}", "fn/app.py", "fn", "app.run", "fn/app.py run"),
        (node, "src/app.ts", "dist", "app.run", "src/app.ts run"),
        (node, "src/a/b.ts", ".", "dist/a/b.run", "src/a/b.ts run"),
        (node, "src/orders.ts", "dist/orders", "index.run", "src/orders.ts run"),
        (python, "src/app.py", "build", "app.run", "src/app.py run"),
        (python, "orders/app.py", "orders.zip", "app.run", "orders/app.py run"),
        (python, "src/orders/app.py", "dist/orders.zip", "app.run", "src/orders/app.py run"),
        (node, "fn/app.js", "fn/function.zip", "app.run", "fn/app.js run"),
    ] {
        assert_eq!(opened(&with_empty_files(runtime, files).at(code, handler)), expected);
    }
}

#[test]
fn unreadable_code_is_explained() {
    let node = "nodejs22.x";
    for (runtime, files, code, handler, expected) in [
        (node, "fn/other.js", "fn", "app.run", "fn has no file for its handler, `app.run`"),
        (node, "fn.zip", "fn.zip", "app.run", "its code is an archive, fn.zip"),
        (node, "", "fn", "app.run", "its code folder, fn, does not exist"),
        (
            node,
            "",
            "asset.1",
            "app.run",
            "its code folder, asset.1, does not exist: run `cdk synth`",
        ),
        (
            node,
            "src/app.ts app.ts",
            "dist",
            "app.run",
            "its code folder, dist, does not exist: build the project",
        ),
        (node, "fn/run.sh", "fn", "run.sh", "its handler, `run.sh`, is a shell script"),
        (node, "fn/app.js", "fn", "app", "its handler, `app`, does not name a file and a function"),
        ("java21", "", "fn", "App::run", "no Java source was found for it"),
    ] {
        assert_eq!(opened(&with_empty_files(runtime, files).at(code, handler)), expected);
    }
    let mut sample = Sample::node(&[]).at("../elsewhere", "app.run");
    assert!(opened(&sample).ends_with("is outside the repository"));
    sample.function.program.code = Code::Container;
    assert_eq!(opened(&sample), "its code is a container image");
    sample.function.program.code = Code::Elsewhere("S3".to_owned());
    assert_eq!(opened(&sample), "its code is in S3");
    sample.function.host = Host::GlueJob { retries: Given::Unset };
    assert_eq!(opened(&sample), "it is a Glue job, whose script is not read");
}

#[test]
fn entry_points_are_matched_by_their_ending() {
    let sample = || with_empty_files("nodejs22.x", "fn/src/a/index.ts fn/src/b/index.ts");
    let both = sample().bundler(&["src/a/index.ts", "src/b/index.ts"], &[]);
    assert_eq!(opened(&both.at("fn", "b/index.run")), "fn/src/b/index.ts run");
    assert_eq!(opened(&sample().bundler(&["src/a/index.ts"], &[])), "fn/src/a/index.ts handler");
}

#[test]
fn compiled_output_is_mapped_to_its_source() {
    let config = r#"{"compilerOptions": {"outDir": "target/js", "rootDir": "code",}} // JSONC"#;
    let files = [("tsconfig.json", config), ("code/app.ts", ""), ("target/js/app.js", "")];
    assert_eq!(opened(&Sample::node(&files).at("target/js", "app.run")), "code/app.ts run");

    let config = ("tsconfig.json", r#"{"compilerOptions": {"outDir": "dist"}}"#);
    let implied_root = Sample::new("", &[config, ("code/a/app.ts", ""), ("code/b/app.ts", "")]);
    assert_eq!(opened(&implied_root.at("dist/b", "app.run")), "code/b/app.ts run");
}

#[test]
fn wrappers_and_layers_lead_to_the_real_handler() {
    let wrapped = Sample::python(&[]).at("fn", "datadog_lambda.handler.handler");
    assert_eq!(opened(&wrapped.variable("DD_LAMBDA_HANDLER", "app.run")), "fn/app.py run");
    let python = Sample::python(&[("layer/python/shared/entry.py", "")]).layer("layer");
    assert_eq!(opened(&python.at("fn", "shared.entry.run")), "layer/python/shared/entry.py run");
    let node = Sample::node(&[("layer/nodejs/entry.js", "")]).layer("layer");
    assert_eq!(opened(&node.at("fn", "/opt/nodejs/entry.run")), "layer/nodejs/entry.js run");
}

#[test]
fn inline_code_without_a_runtime_is_told_by_its_text() {
    for (text, language) in [
        ("def handler(e, c): pass", Language::Python),
        ("exports.handler = f", Language::JavaScript),
    ] {
        let mut sample = Sample::new("", &[]);
        sample.function.program.code = Code::Inline(Source::in_memory("template.yaml", text));
        assert_eq!(sample.open().unwrap().entry.language, language);
    }
}

#[test]
fn a_bundle_is_split_at_its_path_comments() {
    let own = "// src/app.ts\nvar handler = 1;\n\n";
    let first = "// ../node_modules/.pnpm/a@1.0.0/node_modules/@scope/a/index.js\nvar a = `\n// not a path\n`;\n\n";
    let last = "// node_modules/b/lib/b.js\nvar b;\n";
    let text = format!("var __helper;\n\n{first}{own}{last}export {{\n  handler\n}};\n");
    let sample = Sample::node(&[("fn/app.mjs", &text)]);
    let vendored = sample.open().unwrap().entry.vendored;
    let found: Vec<_> =
        vendored.iter().map(|it| (it.package.as_str(), &text[it.range.clone()])).collect();
    assert_eq!(found, [("@scope/a", first), ("b", last)]);

    let by_hand =
        Sample::node(&[("fn/app.js", "// node_modules/b/lib/b.js\nexports.handler = 1;")]);
    assert_eq!(by_hand.open().unwrap().entry.vendored.len(), 0);
}

#[test]
fn a_minified_sdk_is_not_taken_for_code_without_calls() {
    let text = format!("var a=\"amz-sdk-invocation-id\";{}", "a=1;".repeat(20_000));
    let sample = Sample::node(&[("dist/app.js", &text)]).at("dist", "app.run");
    assert!(opened(&sample).ends_with(": build it with esbuild, without minifying"));
    sample.write("src/app.ts", b"");
    assert_eq!(opened(&sample), "src/app.ts run");
}
