//! A file of the function's own that can't be read is listed, with the cause.

use crate::program::read;

const GO_MAIN: &str = r#"package main
import "github.com/aws/aws-lambda-go/lambda"
func main() { lambda.Start(func() { save() }) }
"#;
const GO_IMPORTER: &str = r#"package main
import ("github.com/aws/aws-lambda-go/lambda"; "shop/store")
func main() { lambda.Start(func() { store.Save() }) }
"#;

/// A name and a text.
type File = (&'static str, &'static str);

/// A handler's file, and one that it calls.
const PROGRAMS: [[File; 2]; 8] = [
    [("main.go", GO_MAIN), ("a.go", "package main\nfunc save() {}\n")],
    [("main.go", GO_IMPORTER), ("store/store.go", "package store\nfunc Save() {}\n")],
    [
        ("src/main.rs", "mod store;\nfn main() { lambda_runtime::run(|_| store::save()) }\n"),
        ("src/store.rs", "pub fn save() {}\n"),
    ],
    [
        ("App.java", "package shop;\nclass App { void handleRequest() { Store.save(); } }\n"),
        ("Store.java", "package shop;\nclass Store { static void save() {} }\n"),
    ],
    [
        ("App.cs", "namespace Shop;\nclass App { void Handle() { Store.Save(); } }\n"),
        ("Store.cs", "namespace Shop;\nclass Store { public static void Save() {} }\n"),
    ],
    [
        ("app.rb", "require_relative 'store'\ndef handler(event:, context:)\n  save\nend\n"),
        ("store.rb", "def save\nend\n"),
    ],
    [
        ("app.py", "import store\ndef handler(event, context):\n    store.save()\n"),
        ("store.py", "def save():\n    pass\n"),
    ],
    [
        ("app.js", "const store = require('./store');\nexports.handler = () => store.save();\n"),
        ("store.js", "exports.save = () => {};\n"),
    ],
];

fn reasons(files: &[(&str, String)]) -> Vec<String> {
    read(files).gaps.into_iter().map(|gap| gap.reason).collect()
}

fn over_the_limit(text: &str) -> String {
    format!("{text}{}", " ".repeat(4 << 20))
}

/// Spoils each file of each program in turn.
fn check(spoil: fn(&str) -> String, cause: &str) {
    for program in PROGRAMS {
        for spoilt in 0..program.len() {
            let mut files = program.map(|(name, text)| (name, text.to_owned()));
            assert_eq!(reasons(&files), [""; 0], "{program:?}");
            files[spoilt].1 = spoil(&files[spoilt].1);
            let (expected, reasons) = (format!("{} {cause}", files[spoilt].0), reasons(&files));
            assert!(reasons.iter().any(|it| it.contains(&expected)), "{expected}: {reasons:?}");
        }
    }
}

#[test]
fn a_file_over_the_limit_is_listed() {
    check(over_the_limit, "has over 4 MiB of code");
}

#[test]
fn a_file_that_can_not_be_decoded_is_listed() {
    let utf16_with_no_mark = |text: &str| text.chars().flat_map(|it| [it, '\0']).collect();
    check(utf16_with_no_mark, "can't be read, as it is neither UTF-8");
}

#[test]
fn what_go_does_not_build_is_not_listed() {
    let files = [
        ("main.go", format!("{GO_MAIN}func save() {{}}\n")),
        ("generator.go", over_the_limit("//go:build ignore\n\npackage main\n")),
        ("main_test.go", over_the_limit("package main\n")),
        ("nats.go/README.md", String::new()),
    ];
    assert_eq!(reasons(&files), [""; 0]);
}
