//! No source makes the reader panic, overflow its stack or run for long.

use ninefold_code::Reading;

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

/// Python in which a statement is run until the budget is spent.
fn endlessly(start: &str, statement: &str) -> Reading {
    let levels = (0..40).map(|n| format!("def f{n}():\n    f{0}()\n    f{0}()\n", n + 1));
    let levels: String = levels.collect();
    read(&[(
        "app.py",
        format!("{start}\n{levels}def f40():\n    {statement}\ndef handler(e, c):\n    f0()\n"),
    )])
}

#[test]
fn large_data_costs_no_more_than_the_budget() {
    let entries: String = (0..20_000).map(|n| format!("'k{n}': {n}, ")).collect();
    let start = format!("table = {{'a': {{{entries}}}}}\ntext = '{}'", "ab".repeat(200_000));
    let reading = endlessly(&start, "if table['a']: use(table, text.upper())");
    assert!(reading.gaps[0].reason.contains("too large"));
}

#[test]
fn values_that_share_parts_are_walked_once() {
    let doubled = "let x = if c() { Ok(x) } else { Ok(x) };".repeat(60);
    let main =
        format!("fn main() {{ let x = 1; {doubled} lambda_runtime::run(|_| reqwest::get(x)) }}");
    assert_eq!(read(&[("src/main.rs", main)]).calls.map(|calls| calls.len()), Some(1));
}

#[test]
fn a_function_that_is_bound_again_keeps_its_receiver() {
    let again = "get = get.bind({ url: 'second' });".repeat(1_000);
    let source = format!(
        "let get = function () {{ return fetch(this.url); }}.bind({{ url: 'first' }});{again}exports.handler = get;"
    );
    let calls = read(&[("app.js", source)]).calls.unwrap_or_default();
    assert_eq!(calls[0].resource.as_deref(), Some("first"));
}

#[test]
fn namespaces_do_not_grow_without_end() {
    let source = format!(
        "namespace Shop {{ class App {{ void Handle() {{}} }} }}\n{}",
        "namespace abc;\n".repeat(20_000)
    );
    assert_eq!(read(&[("App.cs", source)]).calls, Some(Vec::new()));
}

#[test]
fn a_huge_file_is_refused_unless_it_is_mostly_packages() {
    let (code, handler) =
        ("function f() {}\n".repeat(300_000), "exports.handler = () => fetch('a');");
    let refused = read(&[("app.js", format!("{code}{handler}"))]);
    assert!(
        refused.gaps[0].reason.ends_with("app.js has over 4 MiB of code, the limit for one file")
    );
    let bundle = format!("// node_modules/big/index.js\n{code}// src/app.ts\n{handler}");
    assert_eq!(read(&[("app.js", bundle)]).calls.map(|calls| calls.len()), Some(1));
}

#[test]
fn an_endless_import_is_not_looked_for() {
    let source = format!("require('{}');\nexports.handler = () => 1;", "./a".repeat(30_000));
    assert!(read(&[("app.js", source)]).gaps[0].reason.ends_with("too long to be a path"));
}
