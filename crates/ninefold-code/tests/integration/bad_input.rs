//! No source makes the reader panic, overflow its stack or run for long.

use crate::program::read;

#[test]
fn deep_nesting_is_cut_off() {
    for (open, close) in [("(", ")"), ("[", "]"), ("f(", ")"), ("", ".a"), ("", " + 1")] {
        let nested =
            format!("{}1{}", open.repeat(5_000), close.repeat(5_000)).replace("1.a", "x.a");
        let python = format!("def handler(e, c):\n    return {nested}\n");
        assert_eq!(read(&[("app.py", python)]).calls, Some(Vec::new()));
        read(&[("app.js", format!("exports.handler = () => {nested};\n"))]);
    }
}

#[test]
fn exponential_code_ends_with_a_gap() {
    let levels = (0..60).map(|n| format!("def f{n}(x):\n    f{0}(x)\n    f{0}(x)\n", n + 1));
    let source = format!("{}def handler(e, c):\n    f0(e)\n", levels.collect::<String>());
    let reading = read(&[("app.py", source)]);
    assert_eq!(reading.calls, None);
    assert!(reading.gaps[0].reason.contains("too large"));
}

#[test]
fn deep_calls_in_deep_expressions_fit_the_stack() {
    let (open, close) = ("[".repeat(150), "]".repeat(150));
    let levels = (0..90).map(|n| format!("def f{n}():\n    return {open}f{}(){close}\n", n + 1));
    let source = format!("{}def handler(e, c):\n    f0()\n", levels.collect::<String>());
    assert!(read(&[("app.py", source)]).gaps[0].reason.contains("too large"));
}

#[test]
fn deep_go_and_rust_are_cut_off() {
    let nested =
        |open: &str, close: &str| format!("{}x{}", open.repeat(3_000), close.repeat(3_000));
    for (open, close) in
        [("(", ")"), ("f(", ")"), ("", ".a()"), ("{ defer f(); ", "}"), ("T{", "}"), ("*", "")]
    {
        let code = format!("package main\nfunc main() {{ {} }}\n", nested(open, close));
        assert_eq!(read(&[("main.go", code)]).calls, None);
    }
    for (open, close) in
        [("(", ")"), ("vec![", "]"), ("", ".a()?"), ("|| ", ""), ("mod a {", "}"), ("a::", "")]
    {
        let code =
            format!("fn main() {{ let {} = {}; }}\n", nested("Some(", ")"), nested(open, close));
        assert_eq!(read(&[("src/main.rs", code)]).calls, None);
    }
}

#[test]
fn deep_ruby_is_cut_off() {
    let calls = |body: String| {
        read(&[("app.rb", format!("def handler(event:, context:)\n{body}\nend\n"))]).calls
    };
    for (open, close) in [("(", ")"), ("a { ", "}"), ("", ".a"), ("begin\n", "\nend")] {
        calls(format!("{}x{}", open.repeat(3_000), close.repeat(3_000)));
    }
    let (open, close) = ("a(<<A, <<B)\n#{".repeat(30), "}\nA\nB\n".repeat(30));
    assert_eq!(calls(format!("{open}1{close}")), Some(Vec::new()));
}

#[test]
fn imports_in_a_circle_end() {
    let names = || (0..30).map(|n| format!("m{n}"));
    let globs: String = names().map(|name| format!("pub use crate::{name}::*; ")).collect();
    let modules: String =
        names().map(|name| format!("mod {name} {{ {globs} use self::a as a; }}\n")).collect();
    let main = "fn main() { lambda_runtime::run(|_| { a(); reqwest::get(missing::URL) }) }";
    let reading = read(&[("src/main.rs", format!("{globs}{modules}{main}"))]);
    assert_eq!(reading.calls.map(|calls| calls.len()), Some(1));
}
