//! Points invokes whose target the files do not settle at the one that a link names.

use std::collections::BTreeMap;
use std::sync::Arc;

use ninefold_model::{
    App, Call, Directory, Flow, FunctionId, FunctionName, Identity, StateKind, Target, Task,
    name_in_arn,
};

use super::additions::{Additions, started};
use super::file::{Link, LinkKind};
use crate::{Error, names};

const LAMBDA: &str = "lambda";
const STEP_FUNCTIONS: &str = "stepfunctions";

/// What a link leads to.
struct Callee {
    service: &'static str,
    deployed_name: String,
}

/// Where an invoke leads, as far as one link is concerned.
#[derive(PartialEq)]
enum Aim {
    Open,
    AtCallee,
    Elsewhere,
}

/// The deployed names of functions and workflows, each behind its service.
struct Deployed(Directory<()>);

impl Deployed {
    fn of(app: &App) -> Self {
        let functions = names::functions(app).map(|(_, it)| (LAMBDA, it));
        let workflows = names::workflows(app).map(|(_, it)| (STEP_FUNCTIONS, it));
        let mut directory = Directory::default();
        for (service, it) in functions.chain(workflows) {
            directory.insert(&format!("{service}:{}", it.deployed), (), it.identity);
        }
        Self(directory)
    }

    fn has(&self, service: &str, name: &str, from: &Identity) -> bool {
        self.0.find(&format!("{service}:{name}"), from).is_some()
    }

    fn aim(&self, call: [&Option<String>; 3], callee: &Callee, from: &Identity) -> Aim {
        let [service, operation, resource] = call.map(|part| part.as_deref().unwrap_or_default());
        let name = match (service, operation) {
            _ if service != callee.service => return Aim::Elsewhere,
            (LAMBDA, "Invoke" | "InvokeAsync" | "InvokeWithResponseStream") => {
                FunctionName::parse(resource).name
            }
            (STEP_FUNCTIONS, "StartExecution" | "StartSyncExecution") => name_in_arn(resource),
            _ => return Aim::Elsewhere,
        };
        match self.has(service, name, from) {
            false => Aim::Open,
            true if name == callee.deployed_name => Aim::AtCallee,
            true => Aim::Elsewhere,
        }
    }
}

impl Callee {
    /// Its name in place of `resource`, with the alias that was asked for.
    fn in_place_of(&self, resource: Option<&str>) -> Option<String> {
        let alias = resource.filter(|_| self.service == LAMBDA).map(FunctionName::parse);
        Some(match alias.and_then(|it| it.qualifier) {
            Some(alias) => format!("{}:{alias}", self.deployed_name),
            None => self.deployed_name.clone(),
        })
    }
}

impl Additions<'_> {
    /// Follows the links of kind `invoke`, once the code has been read.
    pub(crate) fn link_invokes(&mut self, app: &mut App) -> Result<(), Error> {
        let config = self.config;
        let mut links =
            config.file.links.iter().filter(|link| link.kind == LinkKind::Invoke).peekable();
        if links.peek().is_none() {
            return Ok(());
        }
        let deployed = Deployed::of(app);
        // Each open invoke may reach every target that its function is linked to.
        let mut aimed: BTreeMap<(FunctionId, usize), Vec<Call>> = BTreeMap::new();
        for link in links {
            let (sources, targets) =
                (self.find_target(&link.from, app)?, self.find_target(&link.to, app)?);
            let Some(target) = targets.first() else { continue };
            let callee = Callee {
                service: if matches!(target, Target::Workflow(_)) {
                    STEP_FUNCTIONS
                } else {
                    LAMBDA
                },
                deployed_name: (started(target, app).map(|it| it.deployed))
                    .unwrap_or_default()
                    .to_owned(),
            };
            for source in sources {
                let linked = match source {
                    Target::Function { id, .. } => link_calls(link, &callee, &deployed, app, id)
                        .map(|calls| {
                            for (index, call) in calls {
                                aimed.entry((id, index)).or_default().push(call);
                            }
                        }),
                    Target::Workflow(id) => {
                        let workflow = &mut app.workflows[id.0];
                        link_tasks(link, &callee, &deployed, &workflow.identity, &mut workflow.flow)
                    }
                    Target::Call { .. } => Ok(()),
                };
                linked.map_err(|message| config.error(&link.from, message))?;
            }
        }
        for ((id, index), calls) in aimed.into_iter().rev() {
            app.functions[id.0].calls.get_or_insert_default().splice(index..=index, calls);
        }
        Ok(())
    }
}

/// The function's open invokes by their index, aimed at the callee.
fn link_calls(
    link: &Link,
    callee: &Callee,
    deployed: &Deployed,
    app: &App,
    id: FunctionId,
) -> Result<Vec<(usize, Call)>, String> {
    let (function, from) = (&app.functions[id.0], link.from.as_str());
    if link.state.is_some() {
        return Err(format!("`{from}` is a function, so it has no `state`"));
    }
    let calls = function.calls.as_ref().ok_or_else(|| {
        format!("the code of `{from}` was not read; give its `source` under `[functions.{from}]`")
    })?;
    let aim = |call: &Call| {
        deployed.aim([&call.service, &call.operation, &call.resource], callee, &function.identity)
    };
    if calls.iter().all(|call| aim(call) == Aim::Elsewhere) {
        return Err(no_open_invoke(link));
    }
    let open = calls.iter().enumerate().filter(|(_, call)| aim(call) == Aim::Open);
    let aimed = |call: &Call| Call {
        resource: callee.in_place_of(call.resource.as_deref()),
        ..call.clone()
    };
    Ok(open.map(|(index, call)| (index, aimed(call))).collect())
}

fn link_tasks(
    link: &Link,
    callee: &Callee,
    deployed: &Deployed,
    workflow: &Identity,
    flow: &mut Flow,
) -> Result<(), String> {
    let mut all = Vec::new();
    collect_tasks(flow, &mut all);
    if let Some(state) = link.state.as_deref() {
        let hint = names::did_you_mean(state, all.iter().map(|(name, _)| *name));
        all.retain(|(name, _)| name == state);
        let [(_, task), ..] = &mut all[..] else {
            return Err(format!("`{}` has no task named `{state}`{hint}", link.from.as_str()));
        };
        // A resource that can't be evaluated may be an activity, unless a link names its state.
        if task.service.is_none() && callee.service == LAMBDA {
            let task = Arc::make_mut(task);
            (task.service, task.operation) = (Some(LAMBDA.to_owned()), Some("Invoke".to_owned()));
        }
    }
    let aim = |task: &Task| {
        deployed.aim([&task.service, &task.operation, &task.resource], callee, workflow)
    };
    let is_linked = all.iter().any(|(_, task)| aim(task) == Aim::AtCallee);
    all.retain(|(_, task)| aim(task) == Aim::Open);
    match &mut all[..] {
        [] if is_linked => Ok(()),
        [] => Err(no_open_invoke(link) + "; if a task does, name it with `state`"),
        [(_, task)] => {
            Arc::make_mut(task).resource = callee.in_place_of(task.resource.as_deref());
            Ok(())
        }
        [(first, _), (second, _), ..] => Err(format!(
            "both `{first}` and `{second}` could invoke `{}`; choose one with `state`",
            link.to.as_str()
        )),
    }
}

fn collect_tasks<'a>(flow: &'a mut Flow, tasks: &mut Vec<(&'a str, &'a mut Arc<Task>)>) {
    for state in &mut flow.states {
        match &mut state.kind {
            StateKind::Task(task) => tasks.push((&state.name, task)),
            StateKind::Parallel(branches) => {
                branches.iter_mut().for_each(|branch| collect_tasks(branch, tasks))
            }
            StateKind::Map { processor, .. } => collect_tasks(processor, tasks),
            _ => {}
        }
    }
}

fn no_open_invoke(link: &Link) -> String {
    format!("`{}` makes no invoke that could reach `{}`", link.from.as_str(), link.to.as_str())
}
