//! Makes a stack for each root template, and one for each time a template is nested.

use std::collections::BTreeMap;
use std::rc::Rc;

use camino::{Utf8Path, Utf8PathBuf};
use foldhash::{HashMap, HashSet};
use ninefold_model::Problem;
use ninefold_syntax::{Entry, Files, Node, limits, map_in_parallel};

use crate::cdk::{self, Assemblies};
use crate::detect::{Detected, detect};
use crate::evaluate::{Declaration, Evaluator, Stack};
use crate::remarks::{Remarks, problem};
use crate::template::{
    Template, Unreadable, expand_loops, local_path, loop_body, read_document,
    without_packaged_copies,
};
use crate::terraform;

/// Each instance of a template with loops has its own copy of what they write.
const UNROLLED_BYTES: u64 = 2 * limits::FILE_BYTES;

/// Finds the templates among `candidates`, and adds those that other formats were lowered to.
///
/// A parent comes before the stacks that it nests.
pub(crate) fn instantiate(
    files: &Files,
    candidates: &[&Utf8PathBuf],
    mut lowered: Vec<Template>,
    variables: &BTreeMap<String, String>,
    assemblies: &Assemblies<'_>,
    remarks: &Remarks,
) -> Vec<Stack> {
    let detected = map_in_parallel(candidates, |path| detect(files, path));
    let mut found: Vec<Rc<Template>> = Vec::new();
    for file in detected.into_iter().flatten() {
        match file {
            Detected::Template(template) => found.push(template.into()),
            Detected::Plan(source) => {
                lowered.extend(terraform::read_plan(files, &source, &lowered, remarks));
            }
            Detected::Broken(problem) => remarks.add_problem(problem),
            Detected::Unread(gap) => remarks.add_gap(gap),
        }
    }
    let found = without_packaged_copies(&found, remarks);
    let by_path = found.iter().map(|template| (template.path().to_owned(), Ok(template.clone())));
    let mut builder = Builder {
        files,
        variables,
        assemblies,
        remarks,
        templates: by_path.collect(),
        reached: HashSet::default(),
        deployments: HashMap::default(),
        stack_names: HashMap::default(),
        stacks: Vec::new(),
        resources_in_root: 0,
        unrolled_in_root: 0,
        resources_in_all: 0,
    };
    let mut nested = HashSet::default();
    for template in &found {
        builder.list_nested(template, template.resources.entries(), &mut nested);
        builder.reached.extend(template.includes.iter().cloned());
    }
    // Templates that nest each other have no root, and are refused once one is tried as a root.
    let (inner, roots): (Vec<_>, Vec<_>) =
        found.iter().partition(|template| nested.contains(template.path()));
    for template in roots.into_iter().chain(inner) {
        if !builder.reached.contains(template.path()) {
            builder.add_root(template);
        }
    }
    lowered.into_iter().for_each(|template| builder.add_root(&Rc::new(template)));
    builder.stacks
}

struct Builder<'a> {
    files: &'a Files,
    variables: &'a BTreeMap<String, String>,
    assemblies: &'a Assemblies<'a>,
    remarks: &'a Remarks,
    templates: HashMap<Utf8PathBuf, Result<Rc<Template>, Unreadable>>,
    reached: HashSet<Utf8PathBuf>,
    deployments: HashMap<Utf8PathBuf, usize>,
    stack_names: HashMap<Utf8PathBuf, HashMap<String, String>>,
    stacks: Vec<Stack>,
    resources_in_root: usize,
    unrolled_in_root: usize,
    resources_in_all: usize,
}

impl Builder<'_> {
    fn list_nested(&self, template: &Template, among: &[Entry], paths: &mut HashSet<Utf8PathBuf>) {
        for resource in among {
            match loop_body(resource) {
                Some(body) => self.list_nested(template, body.entries(), paths),
                None => paths.extend(self.nested_path(template, &resource.value).flatten()),
            }
        }
    }

    /// `None` if the resource is no stack, and `Some(None)` if its template is not local.
    fn nested_path(&self, template: &Template, resource: &Node) -> Option<Option<Utf8PathBuf>> {
        let key = match resource.get("Type")?.as_str()? {
            "AWS::CloudFormation::Stack" => "TemplateURL",
            "AWS::Serverless::Application" => "Location",
            _ => return None,
        };
        let location = resource.get("Properties").and_then(|properties| properties.get(key));
        let asset = self.assemblies.asset(template.folder(), resource, location.and_then(ending));
        Some(asset.or_else(|| {
            let is_literal = |node: &&Node| node.tag.as_deref().is_none_or(|tag| tag == "Sub");
            let written = location.filter(is_literal)?.as_str().filter(|text| !text.contains("${"));
            local_path(template.folder(), written?)
        }))
    }

    fn add_root(&mut self, template: &Rc<Template>) {
        let app_folder = self.assemblies.app_folder(template.path());
        let next = self.deployments.len();
        let key = app_folder.unwrap_or(template.path()).to_owned();
        let root = Stack {
            template: template.clone(),
            name: match &template.service {
                Some(service) => Some(service.stack_name.clone()),
                None => app_folder.and_then(|_| self.stack_name(template)),
            },
            parent: None,
            children: BTreeMap::new(),
            deployment: *self.deployments.entry(key).or_insert(next),
            budget: Rc::default(),
        };
        let first = self.stacks.len();
        self.resources_in_root = 0;
        self.unrolled_in_root = 0;
        match self.add(root, &mut vec![]) {
            Ok(_) => self.resources_in_all += self.resources_in_root,
            Err(problem) => {
                self.stacks.truncate(first);
                self.remarks.add_problem(problem);
            }
        }
    }

    fn stack_name(&mut self, template: &Template) -> Option<String> {
        let id = cdk::artifact_id(template.path())?;
        let names = self.stack_names.entry(template.folder().to_owned());
        let names = names.or_insert_with(|| self.assemblies.stack_names(template.folder()));
        Some(names.get(id).map_or(id, String::as_str).to_owned())
    }

    /// `ancestors` holds the templates that nest this one.
    fn add(&mut self, stack: Stack, ancestors: &mut Vec<Rc<Template>>) -> Result<usize, Problem> {
        let id = self.stacks.len();
        let written = stack.template.clone();
        stack.budget.allow_template(&written);
        self.stacks.push(stack);
        self.reached.insert(written.path().to_owned());
        let template = if written.has_loops { self.unroll(id)? } else { written.clone() };
        ancestors.push(written);
        self.count_resources(&template, &ancestors[0])?;
        for (position, resource) in template.resources.entries().iter().enumerate() {
            if let Some(path) = self.nested_path(&template, &resource.value) {
                let parent = Declaration { stack: id, position };
                let child = match path {
                    Some(path) => self.add_child(parent, resource, &path, ancestors)?,
                    None => Some(Err("is not a local file".to_owned())),
                };
                self.stacks[id].children.extend(child.map(|child| (position, child)));
            }
        }
        ancestors.pop();
        Ok(id)
    }

    fn unroll(&mut self, id: usize) -> Result<Rc<Template>, Problem> {
        // An inner loop's collection is evaluated again for each item of an outer one.
        self.stacks[id].budget.allow(limits::NODES / 2);
        let evaluator = Evaluator::new(&self.stacks, self.variables);
        let items = |collection: &Node| evaluator.scope(id).property(collection).settled_items();
        let template = Rc::new(expand_loops(&self.stacks[id].template, &items)?);
        self.stacks[id].budget.allow_template(&template);
        self.unrolled_in_root += template.size;
        self.stacks[id].template = template.clone();
        Ok(template)
    }

    fn count_resources(&mut self, template: &Template, root: &Template) -> Result<(), Problem> {
        self.resources_in_root += template.resources.entries().len();
        let limit = if self.resources_in_root > limits::RESOURCES {
            format!("{} resources", limits::RESOURCES)
        } else if self.unrolled_in_root as u64 > UNROLLED_BYTES {
            format!("{} MiB", UNROLLED_BYTES >> 20)
        } else if self.resources_in_all + self.resources_in_root > limits::RESOURCES_IN_ALL {
            format!("{} resources in one audit", limits::RESOURCES_IN_ALL)
        } else {
            return Ok(());
        };
        Err(problem(&root.start(), format!("it expands past the limit of {limit}")))
    }

    /// `None` if the child is reported as a problem, which leaves its parent readable.
    fn add_child(
        &mut self,
        parent: Declaration,
        resource: &Entry,
        path: &Utf8Path,
        ancestors: &mut Vec<Rc<Template>>,
    ) -> Result<Option<Result<usize, String>>, Problem> {
        let refuse = |message: String| problem(&resource.key_span, message);
        let template = match self.load(path) {
            Ok(template) => template,
            Err(Unreadable::Absent(why)) => return Ok(Some(Err(why))),
            Err(Unreadable::Broken(problem)) => {
                self.remarks.add_problem(problem);
                return Ok(None);
            }
        };
        if ancestors.iter().any(|ancestor| Rc::ptr_eq(ancestor, &template)) {
            self.remarks.add_problem(refuse(format!("the stack {} nests itself", resource.key)));
            return Ok(None);
        }
        if ancestors.len() >= limits::NESTING {
            let limit = limits::NESTING;
            return Err(refuse(format!("stacks are nested deeper than the limit of {limit}")));
        }
        let outer = &self.stacks[parent.stack];
        let stack = Stack {
            template,
            name: None,
            parent: Some(parent),
            children: BTreeMap::new(),
            deployment: outer.deployment,
            budget: outer.budget.clone(),
        };
        Ok(Some(Ok(self.add(stack, ancestors)?)))
    }

    fn load(&mut self, path: &Utf8Path) -> Result<Rc<Template>, Unreadable> {
        let read = || {
            let root = read_document(self.files, path)?;
            if root.entries().is_empty() {
                return Err(Unreadable::Broken(problem(&root.span, "it is not a template")));
            }
            Template::new(self.files, root).map(Rc::new).map_err(Unreadable::Broken)
        };
        self.templates.entry(path.to_owned()).or_insert_with(read).clone()
    }
}

/// The last literal piece of a URL, however it is put together.
fn ending(node: &Node) -> Option<&str> {
    let last = node.items().last().or(node.entries().last().map(|entry| &entry.value));
    last.map_or(node.as_str(), ending)
}
