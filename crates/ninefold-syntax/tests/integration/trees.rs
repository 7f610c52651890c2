//! YAML and JSON give one tree, with the right spans.

use ninefold_syntax::{Node, Source, SyntaxError, Value, limits, parse_document};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn parse(text: &str) -> Result<Node, SyntaxError> {
    parse_document(&Source::in_memory("t.template", text))
}

fn flat(node: &Node) -> String {
    let body = match &node.value {
        Value::Null => "null".to_owned(),
        Value::Scalar(text) => format!("{text:?}"),
        Value::List(items) => format!("[{}]", items.iter().map(flat).collect::<Vec<_>>().join(" ")),
        Value::Map(entries) => {
            format!(
                "{{{}}}",
                entries
                    .iter()
                    .map(|entry| format!("{}={}", entry.key, flat(&entry.value)))
                    .collect::<Vec<_>>()
                    .join(" ")
            )
        }
    };
    node.tag.as_ref().map_or(body.clone(), |tag| format!("!{tag} {body}"))
}

#[test]
fn values_are_the_same_however_they_are_written() {
    for text in [
        "a: 1\nb: [true, ~]",
        "a: '1'\r\nb:\r\n- true\r\n-\r\n",
        "{a: 1, b: [true, null]}",
        "{\n\t\"a\":\t1, \"b\": [true, null]}",
    ] {
        assert_eq!(flat(&parse(text).unwrap()), r#"{a="1" b=["true" null]}"#);
    }
}

#[test]
fn own_keys_beat_merged_ones_and_earlier_merges_beat_later() {
    let root = parse("x: &x {a: 1, b: 1}\ny: &y {b: 2, c: 2}\nz: {a: 3, <<: [*x, *y]}").unwrap();
    assert_eq!(flat(root.get("z").unwrap()), r#"{c="2" b="1" a="3"}"#);
}

#[test]
fn spans_hold_the_tag_and_leave_out_what_follows() {
    let root = parse("é: !Ref 注文\nmap:\n  k: |\n    text\n  # comment\nlast: [1]").unwrap();
    assert_eq!(root.entry("é").unwrap().span().text(), "é: !Ref 注文");
    assert_eq!(flat(root.get("é").unwrap()), "!Ref \"注文\"");
    assert_eq!(root.get("map").unwrap().span.text(), "k: |\n    text");
    assert_eq!(
        (root.get("last").unwrap().span.text(), root.get("last").unwrap().span.line()),
        ("[1]", 6)
    );
}

#[test]
fn embedded_text_points_into_its_host() {
    let root = parse("code: !Sub |\n  import a\n\n  a.send('${Queue}')\n  a.close()\n").unwrap();
    let text = "import a\n\na.send('https://queue')\na.close()\n";
    let inline = Source::embedded(text.to_owned(), &root.get("code").unwrap().span);
    let find =
        |word: &str| inline.span(text.find(word).unwrap()..text.find(word).unwrap() + word.len());
    assert_eq!(find("a.send").line(), 4);
    assert_eq!((find("close").text(), find("close").line()), ("close", 5));
}

#[test]
fn nesting_is_allowed_up_to_the_limit() {
    let nested =
        |prefix: &str, depth: usize| format!("{prefix}{}{}", "[".repeat(depth), "]".repeat(depth));
    for prefix in ["", "--- "] {
        assert!(parse(&nested(prefix, limits::NESTING)).is_ok());
        assert!(
            parse(&nested(prefix, limits::NESTING + 1)).unwrap_err().message.contains("256 levels")
        );
    }
    let through_alias =
        format!("a: &a {}\nb: {}*a{}", nested("", 200), "[".repeat(100), "]".repeat(100));
    assert!(parse(&through_alias).unwrap_err().message.contains("256 levels"));
}

#[test]
fn an_alias_inside_its_anchor_is_refused() {
    assert!(parse("a: &a [*a]").is_err());
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2_000, rng_seed: RngSeed::Fixed(9), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_text_gives_a_place_inside_it(text in r#"([a-c é\n\t:,"'|>#?-]|\[|\]|\{|\}|&a |\*a |!Ref |<<: ){0,40}"#) {
        let span = parse(&text).map_or_else(|error| error.span, |root| root.span);
        prop_assert!(text.contains(span.text()) && span.line() <= text.lines().count() + 1);
    }
}
