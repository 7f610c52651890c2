//! Every file of an application, saved as Windows and its tools save them.

use std::fs;

use serde_json::Value;

use super::{QUEUE, run};
use crate::fixing::{copy_of, files};
use crate::project::{Project, fixture};

type Save = fn(&str) -> Vec<u8>;

fn windows(text: &str) -> String {
    format!("\u{feff}{}", text.replace('\n', "\r\n"))
}

const WAYS: [Save; 4] = [
    |text| text.replace('\n', "\r").into_bytes(),
    |text| windows(text).into_bytes(),
    // What PowerShell's `>` writes.
    |text| windows(text).encode_utf16().flat_map(u16::to_le_bytes).collect(),
    |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
];

fn saved(project: &Project, save: Save) -> Project {
    let copy = copy_of(project.path());
    for (path, bytes) in files(copy.path()) {
        fs::write(path, save(str::from_utf8(&bytes).expect("UTF-8"))).expect("a file");
    }
    copy
}

fn report(project: &Project, line: &str) -> Value {
    run(project, &format!("{line} --format json")).json().0
}

#[test]
fn each_gives_the_same_report_and_is_fixed_in_its_own_form() {
    let formats = fs::read_dir(fixture("cases/formats")).unwrap().flatten().map(|it| it.path());
    let counts = [
        "cdk-output",
        "hand-written-loop",
        "nested-stack",
        "typescript-three-layers",
        "workflow-nested-retriers",
    ];
    let others = counts.map(|name| fixture("cases/counts").join(name));
    for (at, folder) in formats.chain(others).chain([fixture("one-app")]).enumerate() {
        let clean = copy_of(&folder);
        let (save, before) = (WAYS[at % WAYS.len()], report(&clean, "audit"));
        let project = saved(&clean, save);
        assert_eq!(report(&project, "audit"), before, "{folder:?}");
        for project in [&clean, &project] {
            run(project, "fix --write");
        }
        let expected = files(saved(&clean, save).path());
        assert!(files(project.path()).values().eq(expected.values()), "{folder:?}");
    }
}

#[test]
fn so_do_the_files_that_settle_values() {
    let quotas = r#"{"Quotas": [{"QuotaCode": "L-B99A9384", "Value": 1}]}"#;
    let clean = copy_of(&fixture("one-app"))
        .with("terraform/terraform.tfvars", "jobs = {\n  receives = 7\n}\n")
        .with("ninefold.toml", "max-attempts = 2\n[rates]\n\"template.yaml#Worker\" = 500\n")
        .with("quotas.json", quotas);
    run(&clean, "audit --baseline known.json --update-baseline");
    let line = "audit --quotas quotas.json --baseline known.json";
    for save in WAYS {
        assert_eq!(report(&saved(&clean, save), line), report(&clean, line));
    }
}

#[test]
fn a_file_in_a_legacy_encoding_is_read_and_never_rewritten() {
    let project = Project::sam(super::WORKER);
    let bytes =
        [b"# caf\xe9\n", &fs::read(project.path().join("template.yaml")).unwrap()[..]].concat();
    let project = project.with("template.yaml", &bytes);
    assert_eq!(project.json().counts("Worker"), ["9: 9 9 3"]);
    assert!(run(&project, "fix --write").stdout.contains("template.yaml is not valid UTF-8"));
    assert_eq!(fs::read(project.path().join("template.yaml")).unwrap(), bytes);
}

#[test]
fn what_looks_right_in_an_editor_and_is_not_says_why() {
    let wide = |width| {
        Vec::from_iter(QUEUE.bytes().flat_map(|byte| [byte, 0, 0, 0].into_iter().take(width)))
    };
    for (bytes, cause) in [
        (wide(2), "neither UTF-8 nor UTF-16 with a byte order mark"),
        ([b"\xff\xfe\0\0".to_vec(), wide(4)].concat(), "neither UTF-8 nor UTF-16 with"),
        (QUEUE.replace("  ", "\u{a0} ").into_bytes(), "line 2 has a no-break space"),
        (format!("Description:\u{a0}x\n{QUEUE}").into_bytes(), "line 1 has a no-break space"),
    ] {
        let run = Project::empty().with("template.yaml", bytes).audit(&[]);
        assert!(run.status == Some(2) && run.stderr.contains(cause), "{run:?}");
    }
}

#[test]
fn a_plan_is_read_with_its_keys_in_any_order() {
    let plan = fs::read_to_string(fixture("one-app-plan.json")).unwrap();
    let moved = format!("{{\"checks\": [{}],{}", " ".repeat(200), &plan[1..]);
    let [plan, moved] = [plan, moved].map(|text| Project::empty().with("plan.json", text).json().0);
    assert_eq!(plan["chains"], moved["chains"]);
}

#[test]
fn code_is_read_whatever_ends_its_lines() {
    let ruby = "require 'aws-sdk-s3'\r\ndef handler(event:, context:)\r\n  puts(<<~TEXT)\r\n    \
                #{Aws::S3::Client.new.get_object(bucket: 'b')}\r\n  TEXT\r\nend\r\n";
    let read = copy_of(&fixture("cases/formats/ruby-legacy")).with("src/app.rb", ruby).json();
    assert_eq!(read.list("chains")[0]["operation"], "GetObject");

    let project = copy_of(&fixture("cases/formats/go-v1"));
    let (path, source) =
        files(project.path()).into_iter().find(|it| it.0.ends_with("main.go")).unwrap();
    fs::write(path, [&source[..], b"type Store interface {\n\tGet() error\n}"].concat()).unwrap();
    assert_eq!(project.json().list("not_analysed"), &[] as &[Value]);

    let function =
        "\n  Worker: {Type: AWS::Serverless::Function, Properties: {Runtime: nodejs22.x}}";
    let bundle = "// src/app.ts\nimport { S3 } from '@aws-sdk/client-s3';\nvar handler = () => new S3().getObject({});\nexport {\n  handler\n};\n";
    let project = Project::sam(function)
        .with("src/app.mjs", bundle)
        .with("package.json", r#"{"dependencies": {"@aws-sdk/client-s3": "3.1.0"}}"#);
    assert_eq!(report(&saved(&project, WAYS[1]), "audit"), report(&project, "audit"));
}
