//! JSON text to the shared tree.

use jsonc_parser::common::{Range, Ranged};
use jsonc_parser::errors::ParseErrorKind;
use jsonc_parser::{CollectOptions, ParseOptions, ast};

use crate::interning::intern;
use crate::tree::map_of;
use crate::{Entry, Node, Source, Span, SyntaxError, Value, limits};

const STRICT: ParseOptions = ParseOptions {
    allow_comments: false,
    allow_loose_object_property_names: false,
    allow_trailing_commas: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// Parses standard JSON.
pub fn parse_json(source: &Source) -> Result<Node, SyntaxError> {
    parse(source, &STRICT)
}

/// Parses JSON with comments and trailing commas, as in `tsconfig.json`.
pub fn parse_json_with_comments(source: &Source) -> Result<Node, SyntaxError> {
    parse(source, &ParseOptions { allow_comments: true, allow_trailing_commas: true, ..STRICT })
}

fn parse(source: &Source, options: &ParseOptions) -> Result<Node, SyntaxError> {
    let mut builder = Builder { source, nodes: 0 };
    let parsed = jsonc_parser::parse_to_ast(source.text(), &CollectOptions::default(), options)
        .map_err(|error| {
            let span = builder.span(error.range());
            match error.kind() {
                ParseErrorKind::NestingDepthExceeded => SyntaxError::too_deep(span),
                kind => SyntaxError { message: kind.to_string(), span },
            }
        })?;
    match parsed.value {
        Some(value) => builder.node(&value, 0),
        None => Ok(Node { value: Value::Null, tag: None, span: source.span(0..0) }),
    }
}

struct Builder<'a> {
    source: &'a Source,
    nodes: usize,
}

impl Builder<'_> {
    fn span(&self, range: Range) -> Span {
        self.source.span(range.start..range.end)
    }

    fn node(&mut self, parsed: &ast::Value<'_>, depth: usize) -> Result<Node, SyntaxError> {
        let span = self.span(parsed.range());
        self.nodes += 1;
        if self.nodes > limits::NODES {
            return Err(SyntaxError::too_many_nodes(span));
        }
        let value = match parsed {
            ast::Value::NullKeyword(_) => Value::Null,
            ast::Value::StringLit(text) => Value::Scalar(intern(&text.value)),
            ast::Value::NumberLit(number) => Value::Scalar(number.value.into()),
            ast::Value::BooleanLit(flag) => {
                Value::Scalar(if flag.value { "true" } else { "false" }.into())
            }
            _ if depth == limits::NESTING => return Err(SyntaxError::too_deep(span)),
            ast::Value::Array(array) => Value::List(
                array
                    .elements
                    .iter()
                    .map(|item| self.node(item, depth + 1))
                    .collect::<Result<_, _>>()?,
            ),
            ast::Value::Object(object) => {
                let entry = |property: &ast::ObjectProp<'_>| {
                    let key_span = self.span(property.name.range());
                    let value = self.node(&property.value, depth + 1)?;
                    Ok(Entry { key: intern(property.name.as_str()), key_span, value })
                };
                map_of(object.properties.iter().map(entry).collect::<Result<_, _>>()?)
            }
        };
        Ok(Node { value, tag: None, span })
    }
}
