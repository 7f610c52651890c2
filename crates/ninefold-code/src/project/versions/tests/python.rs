use super::{place, version};
use crate::project::sample::Sample;

fn botocore(files: &[(&str, &str)]) -> String {
    version(&Sample::python(files), "botocore")
}

#[test]
fn requirements_files() {
    for (text, expected) in [
        ("boto3==1.45.11", "1.45.11"),
        ("Boto3[crt] == 1.34.2  # why\n", "1.34.2"),
        ("boto3==1.28.5", "1.31.5"),
        ("boto3==1.29.7", "1.32.7"),
        ("boto3==1.34.2\nbotocore==1.34.162", "1.34.162"),
        ("boto3==1.34.2\nbotocore", "1.34.2"),
        ("boto3", "0.0.0 to x.x.x"),
        ("boto3>=1.33,<1.35", "1.33.0 to 1.34.x"),
        ("boto3~=1.34.5", "1.34.5 to 1.34.x"),
        ("boto3~=1.34", "1.34.0 to 1.x.x"),
        ("boto3==1.34.*", "1.34.0 to 1.34.x"),
        ("boto3==1.34.2 \\\n    --hash=sha256:a \\\n    --hash=sha256:b\n    # via x", "1.34.2"),
        ("boto3==1.33.1; python_version < '3.9'\nboto3==1.44.0; python_version >= '3.9'", "1.44.0"),
        ("boto3==1.34.2 ; sys_platform == 'win32' and (os_name == 'posix' or a == 'b')", "runtime"),
        ("--no-index\n# boto3==1.34.2\nboto3-stubs==1.34.2", "runtime"),
        ("boto3=1.34.2", "0.0.0 to x.x.x"),
        ("<<<<<<< ours\nboto3==1.34.2\n=======\nboto3==1.44.0\n>>>>>>> theirs", "0.0.0 to x.x.x"),
    ] {
        assert_eq!(botocore(&[("fn/requirements.txt", text)]), expected, "for {text}");
    }
}

#[test]
fn an_old_python_gets_the_last_release_that_supports_it() {
    for (text, expected) in [
        ("boto3", "0.0.0 to 1.42.97"),
        ("boto3<1.35", "0.0.0 to 1.34.x"),
        ("boto3==1.44.0", "1.44.0"),
    ] {
        let sample = Sample::new("python3.9", &[("fn/app.py", ""), ("fn/requirements.txt", text)]);
        assert_eq!(version(&sample, "botocore"), expected, "for {text}");
    }
}

#[test]
fn includes_and_constraints() {
    let with = |base, constraints| {
        botocore(&[
            ("fn/requirements.txt", "-r ../base.txt\n--constraint=../pins.txt"),
            ("base.txt", base),
            ("pins.txt", constraints),
        ])
    };
    assert_eq!(with("-r fn/requirements.txt\nboto3", "boto3==1.34.2"), "1.34.2");
    assert_eq!(with("boto3==1.34.2", "botocore==1.34.9"), "1.34.9");
    assert_eq!(with("requests", "boto3==1.34.2"), "runtime");
}

#[test]
fn files_saved_on_windows() {
    let text = "\u{feff}# frozen\r\nboto3==1.34.2\r\n";
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for content in [text.as_bytes(), &utf16] {
        let sample = Sample::python(&[]);
        sample.write("fn/requirements.txt", content);
        assert_eq!(version(&sample, "botocore"), "1.34.2");
        assert_eq!(place(&sample, "botocore"), "fn/requirements.txt:2");
    }
}

#[test]
fn pyproject_and_pipfile() {
    for (name, text, expected) in [
        ("pyproject.toml", "[project]\ndependencies = ['boto3 (==1.34.2)']", "1.34.2"),
        ("pyproject.toml", "[project]\n[dependency-groups]\ndev = ['boto3==1.34.2']", "runtime"),
        ("pyproject.toml", "[project]\ndependencies = ['boto3==1.34.2'", "runtime"),
        ("pyproject.toml", "[tool.poetry.dependencies]\nboto3 = '^1.34'", "1.34.0 to 1.x.x"),
        ("pyproject.toml", "[tool.poetry.dependencies]\nboto3 = '~1.34.2'", "1.34.2 to 1.34.x"),
        ("pyproject.toml", "[tool.poetry.dependencies]\nboto3 = {version = '1.34.2'}", "1.34.2"),
        (
            "pyproject.toml",
            "[tool.poetry.dependencies]\nboto3 = {version = '1.34.2', optional = true}",
            "runtime",
        ),
        ("Pipfile", "[packages]\nboto3 = '*'", "0.0.0 to x.x.x"),
        ("Pipfile", "[dev-packages]\nboto3 = '==1.34.2'", "runtime"),
        ("Pipfile.lock", r#"{"default": {"botocore": {"version": "==1.34.9"}}}"#, "1.34.9"),
        ("Pipfile.lock", r#"{"develop": {"botocore": {"version": "==1.34.9"}}}"#, "runtime"),
    ] {
        assert_eq!(botocore(&[(&format!("fn/{name}"), text)]), expected, "for {text}");
    }
}

#[test]
fn uv_locks_follow_one_members_dependencies() {
    let lock = r#"
        [[package]]
        name = "worker"
        source = { editable = "fn" }
        dependencies = [{ name = "tools", extra = ["aws"] }]
        [[package]]
        name = "tester"
        source = { virtual = "other" }
        dependencies = [{ name = "tools" }]
        dev-dependencies = { dev = [{ name = "botocore" }] }
        [[package]]
        name = "tools"
        version = "1.0"
        optional-dependencies = { aws = [{ name = "botocore" }] }
        [[package]]
        name = "botocore"
        version = "1.37.38"
        resolution-markers = ["python_full_version < '3.9'"]
        [[package]]
        name = "botocore"
        version = "1.45.11"
        resolution-markers = ["python_full_version == '3.9.*'", "python_full_version >= '3.10'"]
    "#;
    let as_member = |name| {
        botocore(&[
            ("uv.lock", lock),
            ("fn/pyproject.toml", &format!("[project]\nname = '{name}'")),
        ])
    };
    assert_eq!(as_member("worker"), "1.45.11");
    assert_eq!(as_member("tester"), "runtime");
    assert_eq!(as_member("stranger"), "runtime");
}

#[test]
fn poetry_locks_leave_out_what_only_tests_need() {
    let with = |dependency: &str, mark: &str| {
        let lock = format!(
            "[[package]]\nname = 'aioboto3'\nversion = '13.0.0'\n[package.dependencies]\n\
             aiobotocore = {{version = '2.13.0', extras = ['boto3']}}\n\
             [[package]]\nname = 'aiobotocore'\nversion = '2.13.0'\n\
             [package.extras]\nboto3 = ['boto3 (>=1.34.70,<1.34.107)']\n\
             [[package]]\nname = 'boto3'\nversion = '1.34.106'\n{mark}"
        );
        let project = format!("[tool.poetry.dependencies]\n{dependency}");
        botocore(&[("fn/poetry.lock", &lock), ("fn/pyproject.toml", &project)])
    };
    assert_eq!(with("aioboto3 = '^13'", ""), "1.34.106");
    assert_eq!(with("aioboto3 = '^13'", "groups = ['main', 'dev']"), "1.34.106");
    assert_eq!(with("aioboto3 = '^13'", "groups = ['dev']"), "runtime");
    assert_eq!(with("aioboto3 = '^13'", "category = 'dev'"), "runtime");
    assert_eq!(with("requests = '*'", ""), "runtime");
    assert_eq!(with("boto3 = '1.45.11'", ""), "1.45.11");
}

#[test]
fn the_copy_that_the_runtime_finds_first_counts() {
    let mut files = vec![("pyproject.toml", "[project]\ndependencies = ['boto3==1.41.0']")];
    for (path, text, expected) in [
        ("fn/pyproject.toml", "[tool.ruff]", "1.41.0"),
        ("fn/requirements.txt", "requests", "runtime"),
        ("layer/requirements.txt", "boto3==1.42.0", "1.42.0"),
        ("layer/python/botocore-1.43.0.dist-info/METADATA", "Version: 1.43.0", "1.43.0"),
        ("fn/requirements.txt", "boto3==1.44.0", "1.44.0"),
        ("fn/botocore/__init__.py", "import os\n__version__ = '1.45.0'", "1.45.0"),
    ] {
        files.push((path, text));
        assert_eq!(version(&Sample::python(&files).layer("layer"), "botocore"), expected);
    }
}

#[test]
fn a_cdk_apps_own_requirements_do_not_ship() {
    let files = [("requirements.txt", "boto3==1.45.11"), ("cdk.out/asset.5d1c/app.py", "")];
    let sample = Sample::python(&files).at("cdk.out/asset.5d1c", "app.handler");
    assert_eq!(version(&sample, "botocore"), "runtime");
    assert_eq!(botocore(&[files[0], ("cdk.json", "{}")]), "runtime");
}
