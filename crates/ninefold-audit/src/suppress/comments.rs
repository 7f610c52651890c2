//! Finds comments of the form `# ninefold: ignore RULE[, RULE] -- reason`.

use ninefold_model::Identity;
use ninefold_syntax::{DIRECTIVE_MARK, Source, Span};

use super::Directive;
use crate::{names, shares};

const OPENERS: [&str; 2] = ["#", "//"];
const VERB: &str = "ignore";
/// What other linters call it.
const OTHER_VERBS: [&str; 5] = ["allow", "disable", "noqa", "skip", "suppress"];

/// One directive for each rule that a comment names.
pub(super) fn find(source: &Source) -> Vec<Directive> {
    let is_hcl = matches!(source.path().extension(), Some("tf" | "tofu" | "tfvars"));
    let outline = if is_hcl { ninefold_infra::outline(source) } else { Vec::new() };
    let (mut directives, mut read_to) = (Vec::new(), 0);
    // Stacked comments cover the same text, which is found once for them all.
    let (mut code_line, mut covered) = (0, None);
    for at in memchr::memmem::find_iter(source.text().as_bytes(), DIRECTIVE_MARK) {
        let Some((comment, stands_alone)) =
            (at >= read_to).then(|| comment_at(source, at)).flatten()
        else {
            continue;
        };
        read_to = comment.range().end;
        let line = comment.line();
        if line > code_line {
            (code_line, covered) =
                (if stands_alone { next_code(source, line) } else { line }, None);
        }
        let covers = covered.get_or_insert_with(|| reach(source, code_line, &outline));
        directives.extend(parse(comment, covers).into_iter().flatten());
    }
    directives
}

/// The comment that the mark at `at` opens, and whether it has its line to itself.
fn comment_at(source: &Source, at: usize) -> Option<(Span, bool)> {
    let whole = source.line_range(source.span(at..at).line());
    let before = source.text()[whole.start..at].trim_end();
    let code = OPENERS.iter().find_map(|opener| before.strip_suffix(opener))?;
    let mut comment = &source.text()[at..whole.end];
    if source.path().extension() == Some("json") {
        // Inline code is one string there.
        comment = comment.split("\\n").next().unwrap_or(comment);
    }
    Some((
        source.span(at..at + comment.len()),
        code.trim_end_matches(['#', '/', ' ', '\t']).is_empty(),
    ))
}

fn parse(span: Span, covers: &Span) -> Option<Vec<Directive>> {
    let words = span.text()[DIRECTIVE_MARK.len()..].trim();
    let (verb, rest) =
        words.split_at(words.find(|c: char| !c.is_alphabetic()).unwrap_or(words.len()));
    let is_near = OTHER_VERBS.contains(&verb) || !names::did_you_mean(verb, [VERB]).is_empty();
    if !is_near {
        return None;
    }
    let (rules, reason) = rest.split_once("--").unwrap_or((rest, ""));
    let mut rules: Vec<_> = rules.split(',').map(str::trim).filter(|id| !id.is_empty()).collect();
    let is_one_word = |id: &&str| !id.contains(char::is_whitespace);
    let is_malformed = verb != VERB
        || !rest.starts_with(char::is_whitespace)
        || !(1..=crate::explanations().count()).contains(&rules.len())
        || !rules.iter().all(is_one_word);
    if is_malformed {
        rules = vec![""];
    }
    let owner = Identity {
        name: span.source().path().file_name().unwrap_or_default().to_owned(),
        construct_path: None,
        span: span.clone(),
        stack: 0,
        deployment: 0,
        format: Default::default(),
    };
    let directive = |rule: &str| Directive {
        rule: rule.to_owned(),
        reason: Some(reason.to_owned()),
        covers: covers.clone(),
        owner: owner.clone(),
        span: span.clone(),
    };
    Some(rules.into_iter().map(directive).collect())
}

/// The first line after `line` that is not a comment, so that comments can be stacked.
fn next_code(source: &Source, line: usize) -> usize {
    let is_comment = |line: &usize| {
        let text = source.text()[source.line_range(*line)].trim_start();
        OPENERS.iter().any(|opener| text.starts_with(opener))
    };
    line + 1 + (line + 1..).take_while(is_comment).count()
}

/// The line, with the block or attribute in `outline` that starts on it. In YAML, with what is
/// nested under it, unless that is a whole section.
fn reach(source: &Source, line: usize, outline: &[Span]) -> Span {
    let own = source.line_range(line);
    let next = outline.get(outline.partition_point(|item| item.range().start < own.start));
    if let Some(item) = next.filter(|item| own.contains(&item.range().start)) {
        return source.span(own).through(item);
    }
    let is_yaml = matches!(source.path().extension(), Some("yaml" | "yml" | "template"));
    let is_nested = shares::indent(&source.text()[own.clone()]) > 0;
    source.span(if is_yaml && is_nested { shares::block(source, line) } else { own })
}
