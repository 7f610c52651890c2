use crate::project::Import;
use crate::project::sample::Sample;

/// Checks what each specifier means in the handler's file.
#[track_caller]
fn check(sample: &Sample, expected: &[(&str, &str)]) {
    let project = sample.open().unwrap();
    for &(specifier, meaning) in expected {
        let found = match project.import(&project.entry, specifier) {
            Import::Module(file) => file.source.shown_as().to_owned(),
            Import::Unit(unit) => format!("{} files", unit.files.len()),
            Import::Namespace => "namespace".to_owned(),
            Import::Package => "package".to_owned(),
            Import::Missing(_) => "missing".to_owned(),
        };
        assert_eq!(found, meaning, "for {specifier}");
    }
}

#[test]
fn python_modules_in_the_code_folder() {
    let sample = Sample::python(&[
        ("fn/pkg/__init__.py", ""),
        ("fn/pkg/entry.py", ""),
        ("fn/pkg/logging.py", ""),
        ("fn/plain/db.py", ""),
        ("fn/email/welcome.html", ""),
        ("fn/backoff.py", ""),
        ("fn/boto3/__init__.py", ""),
        ("fn/jwt/__init__.py", ""),
        ("fn/PyJWT-2.8.0.dist-info/RECORD", "jwt/__init__.py,sha256=a,1\n"),
        ("fn/vendor/extra.py", ""),
    ]);
    check(
        &sample.at("fn", "pkg.entry.run").variable("PYTHONPATH", "/var/task/vendor:/var/runtime"),
        &[
            (".", "fn/pkg/__init__.py"),
            (".logging", "fn/pkg/logging.py"),
            ("..app", "fn/app.py"),
            ("logging", "package"),
            ("plain", "namespace"),
            ("plain.db", "fn/plain/db.py"),
            ("pkg.absent", "missing"),
            (".absent", "missing"),
            ("email.mime", "package"),
            ("backoff", "fn/backoff.py"),
            ("boto3.session", "package"),
            ("jwt", "package"),
            ("extra", "fn/vendor/extra.py"),
        ],
    );
}

#[test]
fn python_modules_in_layers() {
    let sample = Sample::python(&[
        ("old/python/shared.py", ""),
        ("new/python/shared.py", ""),
        ("new/python/lib/python3.13/site-packages/site_wide.py", ""),
        ("new/python/lib/python3.9/site-packages/stale.py", ""),
        ("unbuilt/common/__init__.py", ""),
    ]);
    check(
        &sample.layer("old").layer("new").layer("unbuilt"),
        &[
            ("shared", "new/python/shared.py"),
            ("site_wide", "new/python/lib/python3.13/site-packages/site_wide.py"),
            ("stale", "package"),
            ("common", "unbuilt/common/__init__.py"),
        ],
    );
}

#[test]
fn python_packages_elsewhere_in_the_repository() {
    let member = "[project]\nname = 'fn'\ndependencies = ['My_Core']\n[tool.uv.sources]\nmy-core = { workspace = true }";
    let core =
        "[project]\nname = 'my-core'\n[tool.poetry.dependencies]\nbase = { path = '../../base' }";
    let sample = Sample::python(&[
        ("pyproject.toml", "[tool.uv.workspace]\nmembers = ['fn', 'libs/*']"),
        ("fn/pyproject.toml", member),
        ("fn/requirements.txt", "-e ../editable\nnamed @ file:../named\n"),
        ("libs/core/pyproject.toml", core),
        ("libs/core/src/core/__init__.py", ""),
        ("base/base.py", ""),
        ("base/requirements.txt", "../fn"),
        ("editable/editable.py", ""),
        ("named/src/named.py", ""),
    ]);
    check(
        &sample,
        &[
            ("core", "libs/core/src/core/__init__.py"),
            ("base", "base/base.py"),
            ("editable", "editable/editable.py"),
            ("named", "named/src/named.py"),
        ],
    );
}

#[test]
fn relative_scripts() {
    let files = [
        "fn/a.ts",
        "fn/a.js",
        "fn/b/index.tsx",
        "fn/c.mts",
        "fn/d.service.ts",
        "fn/page.html",
        "fn/types.d.ts",
        "fn/node_modules/x/index.js",
    ];
    check(
        &Sample::node(&files.map(|path| (path, ""))),
        &[
            ("./a", "fn/a.ts"),
            ("./a.js", "fn/a.ts"),
            ("./b", "fn/b/index.tsx"),
            ("../fn/c.mjs", "fn/c.mts"),
            ("./d.service", "fn/d.service.ts"),
            ("./page.html", "package"),
            ("./types", "package"),
            ("./node_modules/x", "package"),
            ("x", "package"),
            ("node:fs", "package"),
            ("./absent", "missing"),
            ("@/absent", "missing"),
        ],
    );
}

#[test]
fn aliases_in_tsconfig_and_package_json() {
    let base = r#"{"extends": "./fn/tsconfig", "compilerOptions": {"baseUrl": "lib",
        "paths": {"@app/*": ["none/*", "app/*"], "@app/db/*": ["db/*"], "exact": ["one.ts"]}}}"#;
    let imports =
        r##"{"imports": {"#in/*": {"types": "./x.ts", "node": "./in/*.js"}, "#dep": "axios"}}"##;
    let sample = Sample::node(&[
        ("fn/tsconfig.json", r#"{"extends": ["@tsconfig/node22", "../tsconfig.base.json"]}"#),
        ("tsconfig.base.json", base),
        ("fn/package.json", imports),
        ("fn/in/a.ts", ""),
        ("lib/app/a.ts", ""),
        ("lib/db/a.ts", ""),
        ("lib/one.ts", ""),
    ]);
    check(
        &sample,
        &[
            ("@app/a", "lib/app/a.ts"),
            ("@app/db/a", "lib/db/a.ts"),
            ("exact", "lib/one.ts"),
            ("db/a", "lib/db/a.ts"),
            ("#in/a", "fn/in/a.ts"),
            ("#dep", "package"),
        ],
    );
}

#[test]
fn workspace_packages_are_read_from_source() {
    let exports = r#"{"name": "@app/db", "exports": {".": {"types": "./dist/index.d.ts",
        "import": "./dist/index.js"}, "./tables/*": "./dist/tables/*.js"}}"#;
    for workspace in [
        ("package.json", r#"{"workspaces": ["libs/**"]}"#),
        ("pnpm-workspace.yaml", "packages: ['libs/*']"),
    ] {
        let sample = Sample::node(&[
            workspace,
            ("fn/package.json", r#"{"dependencies": {"near": "file:../near"}}"#),
            ("libs/db/package.json", exports),
            ("libs/db/dist/index.js", ""),
            ("libs/db/src/index.ts", ""),
            ("libs/db/src/tables/orders.ts", ""),
            ("near/package.json", r#"{"main": "main.js"}"#),
            ("near/main.js", ""),
        ]);
        check(
            &sample,
            &[
                ("@app/db", "libs/db/src/index.ts"),
                ("@app/db/tables/orders", "libs/db/src/tables/orders.ts"),
                ("@app/db/absent", "missing"),
                ("near", "near/main.js"),
                ("@app/other", "package"),
            ],
        );
    }
}

#[test]
fn scripts_in_layers() {
    let sample = Sample::node(&[
        ("layer/nodejs/package.json", r#"{"dependencies": {"uuid": "^9"}}"#),
        ("layer/nodejs/db.js", ""),
        ("layer/nodejs/node_modules/own/index.js", ""),
        ("layer/nodejs/node_modules/uuid/index.js", ""),
        ("layer/nodejs/node_modules/ms/index.js", ""),
        ("layer/nodejs/node_modules/ms/package.json", r#"{"repository": "vercel/ms"}"#),
        ("unbuilt/log.ts", ""),
    ]);
    check(
        &sample.layer("layer").layer("unbuilt"),
        &[
            ("/opt/nodejs/db", "layer/nodejs/db.js"),
            ("/opt/nodejs/log.js", "unbuilt/log.ts"),
            ("/opt/nodejs/absent", "missing"),
            ("own", "layer/nodejs/node_modules/own/index.js"),
            ("uuid", "package"),
            ("/opt/nodejs/node_modules/uuid", "package"),
            ("ms", "package"),
        ],
    );
}

#[test]
fn json_is_a_module_whose_spans_point_into_the_file() {
    let sample = Sample::node(&[("fn/config.json", "{\n  \"module\": 1,\n  \"retries\": 75\n}\n")]);
    let project = sample.open().unwrap();
    let Import::Module(file) = project.import(&project.entry, "./config.json") else { panic!() };
    let at = file.source.text().find("75").unwrap();
    let span = file.source.span(at..at + 2);
    assert_eq!((span.to_string().as_str(), span.text()), ("fn/config.json:3", "75"));
}
