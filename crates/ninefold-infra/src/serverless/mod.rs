//! The Serverless Framework, v3 and v4.
//!
//! A service is compiled as the framework compiles it: to a CloudFormation template, with the same
//! logical ids, so that `resources` can refer to and override what is generated. Each value keeps
//! the span at which the user wrote it. From there on it is a stack like any other.

mod compile;
mod detect;
mod naming;
mod setting;
mod variables;

use std::collections::{BTreeMap, BTreeSet};

use camino::Utf8PathBuf;
use ninefold_model::Problem;
use ninefold_syntax::{Files, Node};

pub(crate) use self::detect::is_program;
use self::variables::Resolver;
use crate::remarks::{Remarks, problem};
use crate::template::{Lowered, Template};

pub(crate) fn read(
    files: &Files,
    candidates: &[Utf8PathBuf],
    variables: &BTreeMap<String, String>,
    remarks: &Remarks,
    lowered: &mut Lowered,
) {
    let mut folders = BTreeSet::new();
    for path in candidates.iter().filter(|path| detect::may_hold_service(path)) {
        let Some(root) = detect::service(files, path, remarks) else { continue };
        folders.extend(path.parent());
        match lower(files, &root, variables, lowered) {
            Ok(template) => lowered.roots.extend(template),
            Err(problem) => remarks.add_problem(problem),
        }
    }
    // A document beside a program is taken to be what the program prints.
    let programs = candidates.iter().filter(|path| is_program(path));
    for path in programs.filter(|path| path.parent().is_none_or(|it| !folders.contains(it))) {
        detect::remark_on_program(files, path, remarks);
    }
}

/// `None` for a service that is deployed to another cloud.
fn lower(
    files: &Files,
    root: &Node,
    variables: &BTreeMap<String, String>,
    lowered: &mut Lowered,
) -> Result<Option<Template>, Problem> {
    let mut resolver = Resolver::new(files, root, variables)?;
    let provider = resolver.select(&["provider", "name"])?;
    let provider = if provider.is_set() { provider } else { resolver.select(&["provider"])? };
    let Some(name) = provider.text() else {
        return Err(problem(&provider.key, "`provider` has no `name`"));
    };
    if name != "aws" && resolver.doubt(name).is_none() {
        return Ok(None);
    }
    let template = compile::compile(files, &mut resolver)?;
    let Resolver { documents, inputs, .. } = resolver;
    let read = documents.into_iter().filter(|(_, document)| document.is_ok());
    lowered.files.extend(read.map(|(path, _)| path).chain([template.path().to_owned()]));
    lowered.variables.extend(inputs);
    Ok(Some(template))
}
