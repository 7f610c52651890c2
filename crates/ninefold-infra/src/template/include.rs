//! `Fn::Transform` with `AWS::Include`: puts a local file's contents in its place.

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use ninefold_model::{Gap, Problem};
use ninefold_syntax::{Entry, Files, Node, Value};

use super::growth::{Growth, MACROS};
use super::{Call, Template, Unreadable, contains, for_each, local_path, macro_gap, read_document};
use crate::remarks::{gap_in_file, problem};

const KEY: &str = "Fn::Transform";

/// A transform that can't be applied stays where it is, and makes its surroundings unknown.
pub(super) fn expand_includes(files: &Files, template: &Template) -> Result<Template, Problem> {
    let mut expander = Expander {
        files,
        template,
        documents: BTreeMap::new(),
        open: vec![template.path().to_owned()],
        growth: Growth::of(MACROS),
        gaps: Vec::new(),
    };
    let root = expander.expand(&template.root, 0)?;
    let mut snippets = expander.documents.values().flatten();
    Ok(Template {
        has_loops: snippets.any(|snippet| contains(snippet.span.source(), for_each::PREFIX)),
        includes: expander.documents.into_keys().collect(),
        ..template.rewritten(root, expander.growth.size(), expander.gaps)
    })
}

struct Expander<'a> {
    files: &'a Files,
    template: &'a Template,
    documents: BTreeMap<Utf8PathBuf, Result<Node, Unreadable>>,
    open: Vec<Utf8PathBuf>,
    growth: Growth,
    gaps: Vec<Gap>,
}

impl Expander<'_> {
    fn expand(&mut self, node: &Node, depth: usize) -> Result<Node, Problem> {
        self.growth.add(node.as_str().map_or(0, str::len), depth, &node.span)?;
        if let Some(Call { name: "Transform", argument }) = Call::of(node)
            && argument.items().is_empty()
        {
            return Ok(self.include(&argument, depth)?.unwrap_or_else(|| node.clone()));
        }
        let value = match &node.value {
            Value::List(items) => {
                let items = items.iter().map(|item| self.expand(item, depth + 1));
                Value::List(items.collect::<Result<_, _>>()?)
            }
            Value::Map(entries) => Value::Map(self.expand_map(entries, depth)?.into()),
            scalar => scalar.clone(),
        };
        Ok(Node { value, ..node.clone() })
    }

    fn expand_map(&mut self, entries: &[Entry], depth: usize) -> Result<Vec<Entry>, Problem> {
        let mut expanded = Vec::with_capacity(entries.len());
        for entry in entries {
            if &*entry.key != KEY {
                expanded
                    .push(Entry { value: self.expand(&entry.value, depth + 1)?, ..entry.clone() });
                continue;
            }
            let transforms = match &entry.value.value {
                Value::List(transforms) => transforms,
                _ => std::slice::from_ref(&entry.value),
            };
            for transform in transforms {
                match self.include(transform, depth)? {
                    Some(snippet) => expanded.extend_from_slice(snippet.entries()),
                    None => expanded.push(entry.clone()),
                }
            }
        }
        Ok(expanded)
    }

    fn include(&mut self, transform: &Node, depth: usize) -> Result<Option<Node>, Problem> {
        let span = &transform.span;
        let name = transform.get("Name").and_then(Node::as_str).unwrap_or(KEY);
        if name != "AWS::Include" {
            self.gaps.push(macro_gap(name, span));
            return Ok(None);
        }
        let location = transform.get("Parameters").and_then(|given| given.get("Location"));
        let written = location.filter(|node| node.tag.is_none()).and_then(Node::as_str);
        let Some(path) = written.and_then(|text| local_path(self.template.folder(), text)) else {
            let remedy = "give `Location` as a local path";
            self.gaps.push(gap_in_file(span, "it includes a file that is not local", Some(remedy)));
            return Ok(None);
        };
        if self.open.contains(&path) {
            return Err(problem(span, "this file includes itself"));
        }
        let document = self.documents.entry(path.clone());
        match document.or_insert_with(|| read_document(self.files, &path)).clone() {
            Ok(snippet) => {
                self.open.push(path);
                let expanded = self.expand(&snippet, depth + 1)?;
                self.open.pop();
                Ok(Some(expanded))
            }
            Err(Unreadable::Absent(why)) => {
                self.gaps.push(gap_in_file(span, format!("its included file {why}"), None));
                Ok(None)
            }
            Err(Unreadable::Broken(problem)) => Err(problem),
        }
    }
}
