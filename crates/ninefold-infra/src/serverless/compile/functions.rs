//! Functions, their aliases, and their settings for asynchronous invocation.

use ninefold_model::Problem;
use ninefold_syntax::Node;

use super::events::Owner;
use super::function_ids::Function;
use super::packaging::Packaging;
use super::roles::{Grant, Roles};
use super::{Compiler, Generated, merge};
use crate::remarks::problem;
use crate::serverless::setting::Setting;

impl Compiler<'_, '_> {
    pub(super) fn add_functions(
        &mut self,
        declared: &Setting,
        packaging: &Packaging<'_>,
        roles: &mut Roles,
    ) -> Result<(), Problem> {
        let mut functions = Vec::new();
        for (key, config) in declared.members() {
            if self.is_read(&config, key, "its settings are") {
                if !config.is_map() {
                    return Err(problem(
                        &config.span(),
                        format!("the function {key} is not a map"),
                    ));
                }
                functions.push(Function::new(key, config));
            }
        }
        self.functions = functions.iter().map(|it| (it.key.clone(), it.clone())).collect();
        let shared = self.provider.get("environment");
        self.is_read(&shared, &self.service.clone(), "its functions' environment is");
        for function in &functions {
            let inherited = shared.node.entries().len() + self.provider.get("layers").items().len();
            self.growth.add_nodes(inherited, &function.config.key)?;
            self.add_function(function, packaging, roles)?;
        }
        self.add_http_api_authorizers();
        Ok(())
    }

    pub(super) fn deployed_name(&self, function: &Function) -> Setting {
        let name = format!("{}-{}-{}", self.service, self.resolver.stage(), function.key);
        function.config.get("name").or(function.config.heading().scalar(&name))
    }

    fn add_function(
        &mut self,
        function: &Function,
        packaging: &Packaging<'_>,
        roles: &mut Roles,
    ) -> Result<(), Problem> {
        let Function { key, config, stem, alias } = function;
        let (id, condition) = (function.id(), config.get("condition"));
        let own = Generated {
            id: &id,
            kind: "Lambda::Function",
            label: key,
            from: config,
            condition: Some(&condition),
        };
        if let Some((name, alias)) = alias {
            self.add(
                &Generated { id: alias, kind: "Lambda::Alias", ..own },
                [("FunctionName", name.reference(&id)), ("Name", name.clone())],
            );
        }
        let url = config.get("url");
        if url.is_truthy() {
            let (id, label) = (format!("{stem}LambdaFunctionUrl"), format!("{key}.url"));
            self.add(
                &Generated { id: &id, kind: "Lambda::Url", label: &label, from: &url, ..own },
                [("TargetFunctionArn", url.reference(&function.target()))],
            );
        }
        let mut grants = self.add_async_settings(function, &own);
        grants.extend(self.add_events(&Owner::function(function, &condition)));
        let dead_letters = config.get("onError");
        grants.extend(dead_letters.is_set().then(|| Grant::OnError(dead_letters.clone())));

        let inherited = |key| config.get(key).truthy().or(self.provider.get(key).truthy());
        let (timeout, layers) = (inherited("timeout"), inherited("layers"));
        let runtime = packaging.runtime(config, inherited("runtime"));
        let (code, handler) = packaging.code(config);
        let metadata = packaging.metadata(config, &runtime);
        let durable = config.get("durableConfig");
        let execution_timeout =
            durable.map([("ExecutionTimeout", durable.get("executionTimeout"))]);
        let properties = [
            ("FunctionName", self.deployed_name(function)),
            ("Code", code),
            ("Handler", handler),
            ("ImageConfig", config.get("image").get("command").under("Command")),
            ("Runtime", runtime),
            ("Layers", layers),
            ("Timeout", timeout),
            ("MemorySize", inherited("memorySize").or(config.heading().scalar("1024"))),
            ("Environment", self.environment(function).under("Variables")),
            ("Role", self.role(function, &grants, roles)?),
            ("ReservedConcurrentExecutions", config.get("reservedConcurrency")),
            ("RecursiveLoop", config.get("recursiveLoop")),
            ("DeadLetterConfig", dead_letters.under("TargetArn")),
            ("DurableConfig", if durable.is_set() { execution_timeout } else { durable }),
        ];
        self.add_with_metadata(&own, properties, metadata);
        Ok(())
    }

    fn environment(&mut self, function: &Function) -> Setting {
        let own = function.config.get("environment");
        self.is_read(&own, &function.key, "its environment is");
        let shared = self.provider.get("environment");
        let at = function.config.heading();
        let merged = merge::extend(&shared.node, &own.node, 1);
        Setting { node: Node { span: at.key.clone(), ..merged }, key: at.key }
    }

    fn add_async_settings(&mut self, function: &Function, own: &Generated<'_>) -> Vec<Grant> {
        let config = &function.config;
        let (retries, age) = (config.get("maximumRetryAttempts"), config.get("maximumEventAge"));
        let destinations = config.get("destinations");
        let first = retries.clone().or(age.clone()).or(destinations.clone());
        if !first.is_set() {
            return Vec::new();
        }
        let outcomes = [("OnSuccess", "onSuccess"), ("OnFailure", "onFailure")];
        let outcomes = outcomes.map(|(name, key)| (name, self.destination(&destinations.get(key))));
        let arns = outcomes.iter().map(|(name, (arn, _))| (*name, arn.under("Destination")));
        let id = format!("{}LambdaEvConf", function.stem);
        self.add(
            &Generated { id: &id, kind: "Lambda::EventInvokeConfig", from: &first, ..*own },
            [
                ("FunctionName", first.reference(&function.id())),
                ("Qualifier", function.alias.clone().map_or(first.heading(), |(name, _)| name)),
                ("MaximumRetryAttempts", retries),
                ("MaximumEventAgeInSeconds", age),
                ("DestinationConfig", destinations.map(arns)),
            ],
        );
        let set = outcomes.into_iter().map(|(_, it)| it).filter(|(arn, _)| arn.is_set());
        set.map(|(arn, action)| Grant::Destination(action, arn)).collect()
    }

    /// The ARN of a function of this service, of a written ARN or of a `type` and `arn`, and the
    /// action that writes to it.
    pub(super) fn destination(&self, written: &Setting) -> (Setting, &'static str) {
        const ACTIONS: [(&str, &str, &str); 4] = [
            ("function", ":function:", "lambda:InvokeFunction"),
            ("sqs", ":sqs:", "sqs:SendMessage"),
            ("sns", ":sns:", "sns:Publish"),
            ("eventBus", ":event-bus/", "events:PutEvents"),
        ];
        if let Some(function) = written.text().and_then(|key| self.functions.get(key)) {
            return (written.reference(&function.target()), ACTIONS[0].2);
        }
        let arn = written.get_or_itself("arn");
        let found = ACTIONS.iter().find(|(kind, part, _)| {
            written.get("type").is(kind) || arn.text().is_some_and(|arn| arn.contains(part))
        });
        (arn, found.map_or("*", |(.., action)| action))
    }
}
