//! `ninefold explain`, the page of rules, and completions. `NINEFOLD_UPDATE=1` rewrites the page.

use std::process::Command;

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/rules.md");

/// The exit status, and all that was printed.
fn ninefold(arguments: &[&str]) -> (Option<i32>, String) {
    let output = Command::new(env!("CARGO_BIN_EXE_ninefold")).env_clear().args(arguments).output();
    let output = output.expect("the binary");
    (output.status.code(), String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into())
}

#[test]
fn the_page_of_rules_is_current() {
    let page = ninefold_report::rules_manual(&Vec::from_iter(ninefold_audit::explanations()));
    if std::env::var_os("NINEFOLD_UPDATE").is_some() {
        std::fs::write(PAGE, &page).unwrap();
    }
    let committed = std::fs::read_to_string(PAGE).unwrap().replace("\r\n", "\n");
    assert!(committed == page, "run with NINEFOLD_UPDATE=1");
}

#[test]
fn explain_lists_explains_and_suggests() {
    let (_, list) = ninefold(&["explain"]);
    assert_eq!(list.lines().count(), ninefold_audit::explanations().count());
    let (status, page) = ninefold(&["explain", "unbounded-retries"]);
    assert!(
        status == Some(0) && page.contains("**Fix.** Give a queue a `RedrivePolicy`"),
        "{page}"
    );
    let message = "error: no rule is named `unbounded_retry`; did you mean `unbounded-retries`?\n";
    assert_eq!(ninefold(&["explain", "unbounded_retry"]), (Some(2), message.to_owned()));
}

#[test]
fn completions_know_the_options() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        let (status, script) = ninefold(&["completions", shell]);
        assert!(status == Some(0) && script.contains("update-baseline"), "{shell}");
    }
}
