//! Where variables get their values.

use camino::Utf8Path;
use ninefold_model::Problem;
use ninefold_syntax::{Node, Span, Value, normalize};

use super::syntax::Lookup;
use super::{Found, Missing, Resolver, traced};
use crate::evaluate::{reference_in_text, ssm_in_text, stack_output_in_text};
use crate::serverless::naming::construct_attribute;
use crate::template::{Unreadable, local_path, read_document, read_source};

const COMPOSE_FILES: [&str; 2] = ["serverless-compose.yml", "serverless-compose.yaml"];

impl<'a> Resolver<'a> {
    /// What `--var` gives, as `source:address`. An input may also go by its bare name.
    pub(super) fn input(&mut self, source: &str, address: &str) -> Option<&'a str> {
        let bare = matches!(source, "opt" | "env" | "param").then(|| address.to_owned());
        let names: Vec<_> = [format!("{source}:{address}")].into_iter().chain(bare).collect();
        let value = names.iter().find_map(|name| self.given.get(name));
        self.inputs.extend(names);
        value.map(String::as_str)
    }

    /// A deployment has a stage and a region, even where a variable that asks for one has no fallback.
    pub(super) fn implied_by_deployment(&self, lookup: &Lookup<'_>) -> Option<String> {
        match (lookup.source, lookup.address) {
            ("opt", "stage") | ("self", "provider.stage") => self.stage.clone(),
            ("opt", "region") | ("self", "provider.region") => self.region.clone(),
            _ => None,
        }
    }

    pub(super) fn look_up(&mut self, lookup: &Lookup<'_>, site: &Span) -> Result<Found, Problem> {
        let mut text = |written| {
            let value = self.expand(written, site)?;
            Ok(self.as_text(&value, written, site))
        };
        let (argument, address) = (text(lookup.argument)?, text(lookup.address)?);
        let (source, address) = match (lookup.source, address.split_once(':')) {
            ("aws", Some((source @ ("ssm" | "cf"), address))) => (source, address),
            (source, _) => (source, &*address),
        };
        let name = format!("{source}:{address}");
        let found = |text: &str| Ok(Ok(traced(text, site)));
        if !matches!(source, "self" | "file")
            && let Some(given) = self.input(source, address)
        {
            return found(given);
        }
        // A marker may be part of a name that another stack publishes, and of nothing else.
        let is_published = matches!(source, "ssm" | "cf") && !address.contains("{{");
        let doubt = self.doubt(address).or_else(|| self.doubt(&argument));
        if let Some(reason) = doubt.filter(|_| !is_published) {
            return Ok(Ok(self.unread((&name, &argument), &reason, site)));
        }
        let settled = match (source, address) {
            ("self", _) => return self.own(address),
            ("file", _) => return self.file(&argument, address, site),
            ("param", _) => return self.parameter(address, site),
            ("opt" | "env", _) => return Ok(Err(Missing::Input(name))),
            ("sls", "stage") => self.stage.clone(),
            ("aws", "region") => self.region.clone(),
            ("aws", "accountId") => Some(reference_in_text("AWS::AccountId")),
            ("ssm", _) => Some(ssm_in_text(address)),
            ("cf", _) => address.split_once('.').map(|(of, key)| stack_output_in_text(of, key)),
            ("construct", _) => construct_attribute(address).map(|it| reference_in_text(&it)),
            ("strToBool", _) => match argument.trim().to_ascii_lowercase().as_str() {
                "true" | "1" => Some("true".to_owned()),
                "false" | "0" => Some("false".to_owned()),
                _ => None,
            },
            _ => None,
        };
        if let Some(text) = settled {
            return found(&text);
        }
        let reason = format!("{name} is known only at deployment; pass --var {name}=VALUE");
        Ok(Ok(self.unread(&argument, &reason, site)))
    }

    fn own(&mut self, address: &str) -> Result<Found, Problem> {
        // Before v3, `service` could be a map.
        let is_name = address == "service" && self.root.get(address).is_some_and(is_map);
        let path = if is_name { "service.name" } else { address };
        let value = self.descend(self.root.clone(), path.split('.'))?;
        Ok(value.ok_or_else(|| Missing::Other(format!("the service has no {address}"))))
    }

    fn file(&mut self, location: &str, address: &str, site: &Span) -> Result<Found, Problem> {
        let unread = |resolver: &mut Self, why: &str| {
            Ok(Ok(resolver.unread(address, &format!("{location} {why}"), site)))
        };
        let path = local_path(self.folder(), location);
        let Some(path) = path.filter(|path| self.files.holds(path)) else {
            return unread(self, "is outside the repository");
        };
        let document = match path.extension().unwrap_or_default() {
            "js" | "cjs" | "mjs" | "ts" | "cts" | "mts" if self.files.is_file(&path) => {
                return unread(self, "is a program, which the audit does not run");
            }
            "yml" | "yaml" | "json" | "tfstate" => self.document(&path),
            _ => read_source(self.files, &path).map(|source| Node {
                value: Value::Scalar(source.text().into()),
                tag: None,
                span: site.clone(),
            }),
        };
        let root = match document {
            Ok(root) if root.span == *site => {
                self.expand(root.as_str().unwrap_or_default(), site)?
            }
            Ok(root) => self.head(&root, &root.span)?,
            Err(Unreadable::Absent(why)) => return Ok(Err(Missing::Other(why))),
            Err(Unreadable::Broken(problem)) => return Err(problem),
        };
        let root = match (root.as_str(), &root.tag) {
            (Some(text), None) => traced(text, &root.span),
            _ => root,
        };
        let value = self.descend(root, address.split(['.', '[', ']']))?;
        let lack = if address.is_empty() { "content" } else { address };
        Ok(value.ok_or_else(|| Missing::Other(format!("{location} has no {lack}"))))
    }

    fn document(&mut self, path: &Utf8Path) -> Result<Node, Unreadable> {
        let read = || read_document(self.files, path);
        self.documents.entry(path.to_owned()).or_insert_with(read).clone()
    }

    fn parameter(&mut self, name: &str, site: &Span) -> Result<Found, Problem> {
        let is_by_stage = self.root.get("params").or(self.root.get("stages")).is_some();
        let doubt = self.doubt(self.stage()).filter(|_| is_by_stage);
        if let Some(reason) = doubt {
            return Ok(Ok(self.unread(name, &reason, site)));
        }
        if let Some(value) = self.parameter_in(&self.root.clone(), name)? {
            return Ok(Ok(value));
        }
        if let Some(value) = self.parameter_from_compose(name)? {
            return Ok(Ok(value));
        }
        let name = format!("param:{name}");
        if self.root.get("org").and(self.root.get("app")).is_some() {
            let reason = format!("{name} may be set in the dashboard; pass --var {name}=VALUE");
            return Ok(Ok(self.unread((), &reason, site)));
        }
        Ok(Err(Missing::Input(name)))
    }

    fn parameter_in(&mut self, root: &Node, name: &str) -> Result<Option<Node>, Problem> {
        let stage = self.stage().to_owned();
        for stage in [stage.as_str(), "default"].into_iter().filter(|stage| !stage.is_empty()) {
            for path in [&["stages", stage, "params", name][..], &["params", stage, name]] {
                if let Some(value) = self.descend(root.clone(), path.iter().copied())? {
                    return Ok(Some(value));
                }
            }
        }
        Ok(None)
    }

    /// Compose passes each service values of its own, and the outputs of other services.
    fn parameter_from_compose(&mut self, name: &str) -> Result<Option<Node>, Problem> {
        let files = self.files;
        let mut paths =
            files.ancestors(self.folder()).flat_map(|it| COMPOSE_FILES.map(|name| it.join(name)));
        let Some(path) = paths.find(|path| files.is_file(path)) else { return Ok(None) };
        let compose = match self.document(&path) {
            Ok(root) => root,
            Err(Unreadable::Absent(_)) => return Ok(None),
            Err(Unreadable::Broken(problem)) => return Err(problem),
        };
        let folder_of =
            |service: &Node| Some(normalize(&path.parent()?.join(service.get("path")?.as_str()?)));
        let Some(services) = compose.get("services") else { return Ok(None) };
        let mut listed = services.entries().iter().map(|entry| &entry.value);
        let own = listed.find(|service| folder_of(service).is_some_and(|it| it == self.folder()));
        let Some(own) = own else { return Ok(None) };
        let Some(params) = own.get("params").filter(|params| params.get(name).is_some()) else {
            return self.parameter_in(&compose, name);
        };
        let output = params.entry(name).and_then(|entry| {
            let written = entry.value.as_str()?.strip_prefix("${")?.strip_suffix('}')?;
            let (service, output) = written.split_once('.')?;
            let folder = folder_of(services.get(service)?)?;
            Some(traced(&stack_output_in_text(folder.as_str(), output), &entry.span()))
        });
        output.map_or_else(|| self.descend(params.clone(), [name].into_iter()), |it| Ok(Some(it)))
    }
}

fn is_map(node: &Node) -> bool {
    matches!(node.value, Value::Map(_))
}
