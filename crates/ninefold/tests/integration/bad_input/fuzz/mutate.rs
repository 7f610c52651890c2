//! Changes a file in ways that mostly leave it parsing, so that they reach the evaluators and writers.

use ninefold_sim::Rng;
use ninefold_syntax::{Node, Source, Value, parse_document};

use super::grammars::{self, COMMENTS, HCL, HCL_FUNCTIONS, NUMBERS, SERVERLESS, TEMPLATE};

pub(super) struct Mutator {
    pub(super) rng: Rng,
    pub(super) names: Vec<String>,
}

impl Mutator {
    pub(super) fn pick<T>(&mut self, among: impl Iterator<Item = T>) -> Option<T> {
        self.rng.choice(Vec::from_iter(among))
    }

    /// One of a grammar's forms, nested no deeper than `depth`.
    pub(super) fn expression(&mut self, grammar: &str, depth: usize) -> String {
        let form = self.pick(grammar.lines().filter(|it| depth > 0 || !it.contains('¤')));
        self.fill(form.unwrap_or_default(), grammar, depth)
    }

    pub(super) fn fill(&mut self, form: &str, grammar: &str, depth: usize) -> String {
        let part = |c| match c {
            '¤' => {
                let depth = self.rng.usize(..depth);
                self.expression(grammar, depth)
            }
            '§' => self.rng.choice(&self.names).cloned().unwrap_or_default(),
            '¶' => self.pick(NUMBERS.split(' ')).unwrap_or_default().to_owned(),
            'ƒ' => self.pick(HCL_FUNCTIONS.split(' ')).unwrap_or_default().to_owned(),
            c => c.to_string(),
        };
        form.chars().map(part).collect()
    }

    /// Declares what generated expressions refer to.
    pub(super) fn declarations(&mut self, name: &str) -> String {
        match name {
            "template.yaml" => self.fill(grammars::TEMPLATE_SECTIONS, TEMPLATE, 3),
            "main.tf" => self.fill(grammars::HCL_BLOCKS, HCL, 4),
            _ => String::new(),
        }
    }

    pub(super) fn mutate(&mut self, name: &str, text: &str) -> String {
        let changed = match self.rng.u8(..10) {
            0..7 if name.ends_with(".tf") => self.change_attribute(text),
            0..7 => self.change_node(name, text),
            7..9 => self.change_layout(text),
            _ => self.damage(text),
        };
        changed.unwrap_or_else(|| text.to_owned())
    }

    fn change_attribute(&mut self, text: &str) -> Option<String> {
        let mut lines = Vec::from_iter(text.lines().map(str::to_owned));
        let is_whole = |line: &String| line.contains(" = ") && !line.ends_with(['{', '[', '(']);
        let at = self.pick((0..lines.len()).filter(|&at| is_whole(&lines[at])))?;
        let (name, value) = lines[at].split_once(" = ")?;
        lines[at] = match self.rng.u8(..6) {
            0 => String::new(),
            1 => format!("{name} = (\n{value}\n) /* é */"),
            2 => format!("{}\ncount = {}", lines[at], self.expression(HCL, 1)),
            3 => format!("{name} = {}", self.expression("¶", 0)),
            _ => format!("{name} = {}", self.expression(HCL, 3)),
        };
        Some(lines.join("\n"))
    }

    fn change_node(&mut self, name: &str, text: &str) -> Option<String> {
        let root = parse_document(&Source::in_memory(name, text)).ok()?;
        let mut nodes = Vec::new();
        descendants(&root, &mut nodes);
        let (node, other) = (self.pick(nodes.iter())?, self.pick(nodes.iter())?);
        let new = match self.rng.u8(..10) {
            0 => String::new(),
            1 => on_one_line(node),
            2 => on_one_line(other),
            3 => format!("&shared {}", on_one_line(node)),
            4 if text.contains("&shared") => "*shared".to_owned(),
            4 | 5 if node.as_str().is_some() => self.expression("¶", 0),
            6..9 if name.starts_with("serverless") => {
                format!("\"{}\"", self.expression(SERVERLESS, 3))
            }
            6 => self
                .fill(r#"{"Fn::If": ["Chosen", @, ¤]}"#, TEMPLATE, 2)
                .replace('@', &on_one_line(node)),
            _ => self.expression(TEMPLATE, 3),
        };
        let range = node.span.range();
        Some(format!("{} {new}{}", &text[..range.start], &text[range.end..]))
    }

    fn change_layout(&mut self, text: &str) -> Option<String> {
        let (at, _) = self.pick(text.match_indices('\n'))?;
        let (before, after) = text.split_at(at);
        let (comment, indent) = (self.expression(COMMENTS, 0), " ".repeat(self.rng.usize(..10)));
        Some(match self.rng.u8(..6) {
            0 => text.replace('\n', "\r\n"),
            1 => before.to_owned(),
            2 => format!("{before} {}", after.trim_start()),
            3 => format!("{before} {comment}{after}"),
            4 => format!("{before}\n{indent}{comment}{after}"),
            _ => format!("{before}{indent}\n{indent}{after}"),
        })
    }

    fn damage(&mut self, text: &str) -> Option<String> {
        let (at, c) = self.pick(text.char_indices())?;
        let new = self.pick("é \u{a0} \u{2028} \t \r \0 \" ' { } [ , : & * ! | ${ ".split(' '))?;
        Some([&text[..at], new, &text[at + c.len_utf8()..]].concat())
    }
}

fn descendants<'a>(node: &'a Node, found: &mut Vec<&'a Node>) {
    for child in node.items().iter().chain(node.entries().iter().map(|entry| &entry.value)) {
        found.push(child);
        descendants(child, found);
    }
}

fn on_one_line(node: &Node) -> String {
    let quoted = |text: &str| serde_json::Value::from(text).to_string();
    let value = match &node.value {
        Value::Null => "null".to_owned(),
        Value::Scalar(text) => quoted(text),
        Value::List(items) => {
            format!("[{}]", Vec::from_iter(items.iter().map(on_one_line)).join(", "))
        }
        Value::Map(entries) => {
            let entries =
                entries.iter().map(|it| format!("{}: {}", quoted(&it.key), on_one_line(&it.value)));
            format!("{{{}}}", Vec::from_iter(entries).join(", "))
        }
    };
    node.tag.as_ref().map_or_else(|| value.clone(), |tag| format!("!{tag} {value}"))
}
