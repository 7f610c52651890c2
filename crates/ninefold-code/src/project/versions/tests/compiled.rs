use super::{place, version};
use crate::project::sample::Sample;

#[test]
fn go_mod_pins_each_module() {
    let module = "module shop\r\n\r\nrequire (\r\n\tgithub.com/aws/aws-sdk-go-v2/config v1.9.0\r\n\
        \tgithub.com/aws/aws-sdk-go-v2 v1.48.2 // indirect\r\n\tgithub.com/aws/aws-sdk-go v1.44.1\r\n)\r\n\
        require github.com/avast/retry-go/v4 v4.6.0\r\n\
        replace github.com/aws/aws-sdk-go => github.com/aws/aws-sdk-go v1.55.5\r\n";
    let main = "package main\nfunc main() {}\n";
    let sample = Sample::new("go1.x", &[("go.mod", module), ("fn/main.go", main)]);
    assert_eq!(version(&sample, "github.com/aws/aws-sdk-go-v2"), "1.48.2");
    assert_eq!(place(&sample, "github.com/aws/aws-sdk-go-v2"), "go.mod:5");
    assert_eq!(version(&sample, "github.com/aws/aws-sdk-go"), "1.55.5");
    assert_eq!(version(&sample, "github.com/avast/retry-go"), "4.6.0");
}

#[test]
fn cargo_lock_beats_the_manifest_s_range() {
    let lock = "[[package]]\nname = \"aws-config\"\nversion = \"0.55.3\"\n\n\
        [[package]]\nname = \"aws-config\"\nversion = \"1.8.0\"\n";
    for (requirement, lock, expected) in [
        ("\"1.5\"", "", "1.5.0 to 1.x.x"),
        ("\"0.55\"", "", "0.55.0 to 0.55.x"),
        ("{ version = \"=1.15.1\" }", "", "1.15.1"),
        ("\">=1.2, <1.13\"", "", "1.2.0 to 1.12.x"),
        ("{ workspace = true }", "", "1.7.0 to 1.7.x"),
        ("\"1\"", lock, "1.8.0"),
        ("\"0.55\"", lock, "0.55.3"),
    ] {
        let manifest =
            format!("[package]\nname = \"a\"\n[dependencies]\naws-config = {requirement}\n");
        let workspace = "[workspace.dependencies]\naws-config = \"~1.7\"\n";
        let files = [
            ("Cargo.toml", workspace),
            ("Cargo.lock", lock),
            ("fn/Cargo.toml", &manifest),
            ("fn/src/main.rs", ""),
        ];
        assert_eq!(
            version(&Sample::new("provided.al2023", &files), "aws-config"),
            expected,
            "{requirement}"
        );
    }
}
