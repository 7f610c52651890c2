//! Writes a project to a temporary folder, reads it, and words the result briefly.

use std::fmt::Debug;
use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use ninefold_infra::{Infrastructure, may_hold_template};
use ninefold_model::{Code, Function, Given, Sender, Target, Trigger};
use ninefold_syntax::{Files, limits};

pub(crate) struct Project {
    pub(crate) read: Infrastructure,
    root: Utf8PathBuf,
}

/// One template with these resources, a function `Worker` and a state machine `Flow`.
pub(crate) fn with_targets(resources: &str) -> Project {
    Project::template(&format!(
        "Resources:
  Worker: {{Type: AWS::Lambda::Function}}
  Flow:
    Type: AWS::StepFunctions::StateMachine
    Properties: {{Definition: {{StartAt: Done, States: {{Done: {{Type: Succeed}}}}}}}}
{resources}"
    ))
}

impl Project {
    pub(crate) fn template(text: &str) -> Self {
        Self::files(&[("template.yaml", text)])
    }

    pub(crate) fn files(files: &[(&str, &str)]) -> Self {
        Self::with_variables(files, &[])
    }

    pub(crate) fn with_variables(contents: &[(&str, &str)], variables: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().expect("a temporary folder");
        let root = Utf8Path::from_path(folder.path()).expect("a UTF-8 path");
        let root = root.canonicalize_utf8().expect("a real path");
        let mut candidates = Vec::new();
        for (name, text) in contents {
            let path = root.join(name);
            fs::create_dir_all(path.parent().expect("a parent")).expect("a folder");
            fs::write(&path, text).expect("a file");
            candidates.extend(may_hold_template(&path).then_some(path));
        }
        candidates.sort();
        let files = Files::below(&root).expect("a root");
        let variables =
            variables.iter().map(|&(name, value)| (name.into(), value.into())).collect();
        let pool = rayon::ThreadPoolBuilder::new().num_threads(1).stack_size(limits::STACK_BYTES);
        let pool = pool.build().expect("a thread");
        Self { read: pool.install(|| ninefold_infra::read(&files, &candidates, &variables)), root }
    }

    pub(crate) fn function(&self, name: &str) -> &Function {
        let found = self.read.app.functions.iter().find(|it| it.identity.name == name);
        found.unwrap_or_else(|| panic!("no function {name}; problems: {:?}", self.problems()))
    }

    pub(crate) fn function_names(&self) -> Vec<&str> {
        self.read.app.functions.iter().map(|it| it.identity.label()).collect()
    }

    pub(crate) fn sender(&self, name: &str) -> &Sender {
        let found = self.read.app.triggers.iter().find(|it| it.identity.name == name);
        &found.unwrap_or_else(|| panic!("no trigger {name} in {:?}", self.hops())).sender
    }

    /// Such as `Tick: schedule -> Worker:live`.
    pub(crate) fn hops(&self) -> Vec<String> {
        self.read.app.triggers.iter().map(|trigger| self.hop(trigger)).collect()
    }

    fn hop(&self, trigger: &Trigger) -> String {
        let app = &self.read.app;
        let sender = match &trigger.sender {
            Sender::Outside { .. } => panic!("no template declares an outside caller"),
            Sender::Queue { queue: Some(id), .. } => {
                format!("queue {}", app.queues[id.0].identity.name)
            }
            Sender::Queue { queue: None, .. } => "unknown queue".to_owned(),
            Sender::Stream(stream) => format!("{:?}", stream.kind),
            Sender::Broker(_) => "broker".to_owned(),
            Sender::Topic(_) => "topic".to_owned(),
            Sender::Rule { scheduled, .. } => {
                if *scheduled { "schedule" } else { "rule" }.to_owned()
            }
            Sender::Scheduler(_) => "scheduler".to_owned(),
            Sender::Subscriber { .. } => "subscriber".to_owned(),
            Sender::Gateway { kind, .. } => format!("{kind:?}"),
            Sender::Firehose { .. } => "firehose".to_owned(),
            Sender::Service(service) => format!("{service:?}"),
        };
        let target = match &trigger.target {
            Target::Function { id, qualifier } => {
                let name = app.functions[id.0].identity.label();
                qualifier.as_ref().map_or(name.to_owned(), |alias| format!("{name}:{alias}"))
            }
            Target::Workflow(id) => app.workflows[id.0].identity.name.clone(),
            Target::Call { service, operation } => {
                format!("{service} {}", operation.as_deref().unwrap_or("*"))
            }
        };
        let invocation =
            trigger.invocation.value().map(|it| format!(" {it:?}")).unwrap_or_default();
        let cdn = trigger.cdn.as_ref().map(|it| format!(" via {}", it.identity.name));
        format!(
            "{}: {sender} -> {target}{invocation}{}",
            trigger.identity.name,
            cdn.unwrap_or_default()
        )
    }

    pub(crate) fn gaps(&self) -> Vec<String> {
        self.read.app.gaps.iter().map(|gap| format!("{}: {}", gap.subject, gap.reason)).collect()
    }

    pub(crate) fn problems(&self) -> Vec<String> {
        let problems = self.read.problems.iter().map(|problem| match &problem.span {
            Some(span) => format!("{span}: {}", problem.message),
            None => format!("{}: {}", problem.file, problem.message),
        });
        problems.collect()
    }

    pub(crate) fn code(&self, code: &Code) -> String {
        match code {
            Code::Local(path) => format!("./{}", path.strip_prefix(&self.root).unwrap_or(path)),
            Code::Inline(source) => source.text().to_owned(),
            Code::Container => "a container".to_owned(),
            Code::Elsewhere(place) => place.clone(),
        }
    }
}

/// The value, `unset`, or `unknown` and the reason.
pub(crate) fn shown<T: Debug>(setting: &Given<T>) -> String {
    match setting {
        Given::Unset => "unset".to_owned(),
        Given::Set(value, _) => format!("{value:?}"),
        Given::Unknown(reason, _) => format!("unknown: {reason}"),
    }
}

/// The text at a setting's span.
pub(crate) fn written<T>(setting: &Given<T>) -> &str {
    setting.span().map_or("", |span| span.text())
}
