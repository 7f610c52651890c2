//! Front ends: each lowers one language's syntax tree to the shared form.

mod bundle;
mod go;
mod javascript;
mod managed;
mod python;
mod ruby;
mod rust;
mod scopes;
mod shorthand;
mod syntax;

use std::ops::ControlFlow;

use tree_sitter::{Language as Grammar, ParseOptions, ParseState, Parser};

use crate::ir::{Module, Node, Op, Place};
use crate::project::{Language, ModuleFile};
use syntax::{Syntax, SyntaxExt};

type Lower = for<'t> fn(Syntax<'t>, &'t str) -> Node;

fn front_end(language: Language) -> (Grammar, Lower) {
    let (grammar, lower): (_, Lower) = match language {
        Language::Python => (tree_sitter_python::LANGUAGE, python::lower),
        Language::Ruby => (tree_sitter_ruby::LANGUAGE, ruby::lower),
        Language::Java => {
            (tree_sitter_java::LANGUAGE, |root, text| managed::lower(root, text, true))
        }
        Language::CSharp => {
            (tree_sitter_c_sharp::LANGUAGE, |root, text| managed::lower(root, text, false))
        }
        Language::Go => (tree_sitter_go::LANGUAGE, go::lower),
        Language::Rust => (tree_sitter_rust::LANGUAGE, rust::lower),
        Language::JavaScript => (tree_sitter_javascript::LANGUAGE, javascript::lower),
        Language::TypeScript => (tree_sitter_typescript::LANGUAGE_TYPESCRIPT, javascript::lower),
        Language::Tsx => (tree_sitter_typescript::LANGUAGE_TSX, javascript::lower),
    };
    (grammar.into(), lower)
}

/// Lowers as much of a file as parses.
pub(crate) fn lower(file: &ModuleFile) -> Module {
    let text = file.source.text();
    let (grammar, lower) = front_end(file.language);
    let Some(tree) = parse(file, &grammar) else {
        let start = Place { start: 0, end: 0 };
        let body = start.node(Op::Unknown);
        return Module { body, vendored: Default::default(), syntax_error: Some(start) };
    };
    let root = tree.root_node();
    let body = lower(root, text);
    // Go's grammar wants a line end after a last declaration, and the language does not.
    let is_unended = |error: &Place| {
        file.language == Language::Go
            && !text.ends_with('\n')
            && *error == root.place()
            && !root.is_error()
    };
    let syntax_error = first_error(root).filter(|error| !is_unended(error));
    Module { body, vendored: bundle::vendored_names(file), syntax_error }
}

fn parse(file: &ModuleFile, grammar: &Grammar) -> Option<tree_sitter::Tree> {
    let mut parser = Parser::new();
    parser.set_language(grammar).ok()?;
    if !file.vendored.is_empty() {
        parser.set_included_ranges(&bundle::own_ranges(file)).ok()?;
    }
    parse_within_budget(&mut parser, file.source.text().as_bytes(), 0)
}

/// Parses text that starts at an offset in its file.
fn parse_within_budget(
    parser: &mut Parser,
    text: &[u8],
    start: usize,
) -> Option<tree_sitter::Tree> {
    // Error recovery can take quadratic time. The parser reports about every 100 operations, and
    // valid code needs only a few operations a byte.
    let mut reports_left = 1_000 + text.len() / 8;
    let mut within_budget = |_: &ParseState| {
        reports_left = reports_left.saturating_sub(1);
        if reports_left == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let options = ParseOptions::new().progress_callback(&mut within_budget);
    let mut read = |offset: usize, _| {
        offset.checked_sub(start).and_then(|at| text.get(at..)).unwrap_or_default()
    };
    parser.parse_with_options(&mut read, None, Some(options))
}

fn first_error(root: Syntax<'_>) -> Option<Place> {
    let mut node = root.has_error().then_some(root)?;
    while let Some(child) = node.tokens().into_iter().find(Syntax::has_error) {
        node = child;
    }
    Some(node.place())
}
