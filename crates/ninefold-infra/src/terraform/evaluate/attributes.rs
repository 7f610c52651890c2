//! What a reference to an instance gives: a module's outputs, and what providers work out.
//!
//! Names, ARNs and URLs are those that a resource will have once deployed, as they are in templates,
//! so that links are found in the same way.

use ninefold_model::FunctionName;

use super::{Evaluator, Instance, Question};
use crate::arn;
use crate::evaluate::{PSEUDO, naming};
use crate::terraform::schema;
use crate::terraform::value::{Field, Kind, Outcome, Value};

/// What is asked of a whole resource that is passed on as an object.
const COMMON_ATTRIBUTES: [&str; 4] = ["arn", "id", "name", "url"];

impl Evaluator<'_> {
    /// `None` if a module has no such output.
    pub(super) fn attribute(&self, id: usize, name: &str) -> Option<Value> {
        let instance = self.instance(id);
        let question = (Question::Attribute, id, name);
        if !instance.is_module() {
            return Some(self.remember(question, || self.provided(id, &instance, name)));
        }
        let unread = |why: &str| {
            let reason = format!("{name} is an output of {}, {why}", instance.address);
            Some(self.same_unknown((id, name), &reason))
        };
        let Ok(scope) = self.called(id, &instance) else { return unread("which was not read") };
        let own = self.scope(scope);
        let Some(output) = own.module.outputs.get(name).and_then(|it| it.body.attribute("value"))
        else {
            return own.foreign.as_ref().and_then(|_| unread("known only at deployment"));
        };
        Some(self.remember(question, || self.place(scope).assigned(output)))
    }

    /// An instance as an object, for what goes through all its attributes. Any other value stays.
    pub(crate) fn opened(&self, value: &Value) -> Value {
        let Kind::Instance(id) = value.kind else { return value.clone() };
        let instance = self.instance(id);
        let field = |name: &str| Some(Field::new(name, self.attribute(id, name)?));
        let partial = Some(format!("{} is known only at deployment", instance.address).into());
        if !instance.is_module() {
            let written = instance.block.body.attributes.iter().map(|it| &*it.name);
            let names = written.chain(COMMON_ATTRIBUTES);
            return Value::open_object(names.filter_map(field).collect(), partial);
        }
        let Ok(scope) = self.called(id, &instance).map(|scope| self.scope(scope)) else {
            return Value::open_object(Vec::new(), partial);
        };
        let mut names: Vec<_> = scope.module.outputs.keys().collect();
        names.sort();
        let fields = names.into_iter().filter_map(|name| field(name)).collect();
        Value::open_object(fields, partial.filter(|_| scope.foreign.is_some()))
    }

    /// An argument's value, or null.
    pub(crate) fn setting(&self, id: usize, name: &str) -> Value {
        self.argument(id, name).map(|field| field.value).unwrap_or_default()
    }

    /// The name that it is given, or else a marker for the one that is made up.
    pub(crate) fn deployed_name(&self, id: usize) -> Value {
        let instance = self.instance(id);
        let key = schema::find(instance.kind()).map_or("", |row| row.name);
        match self.setting(id, key) {
            given if !given.is_empty() && given.marked().is_ok() => given.kind.into(),
            // What a data source looks up exists already, under a name that anything may match.
            _ if !instance.is_resource() => self.computed(id, &instance, "id"),
            _ => {
                let reason =
                    format!("the name of {} is known only at deployment", instance.address);
                self.pending(&self.own_marker(instance.block.label(1), id), &reason)
            }
        }
    }

    fn computed(&self, id: usize, instance: &Instance, name: &str) -> Value {
        let marker = self.own_marker(&format!("{}.{name}", instance.block.label(1)), id);
        let reason = format!("{}.{name} is known only at deployment", instance.address);
        let is_text = ["arn", "id", "name", "url", "hex", "result", "version"];
        match is_text.iter().any(|ending| name.ends_with(ending)) {
            true => self.pending(&marker, &reason),
            false => self.named_unknown(&marker, &reason),
        }
    }

    /// Such as `Region`, with the marker that it has in a template.
    fn pseudo(&self, name: &str) -> Value {
        self.pending(
            &format!("{PSEUDO}{name}"),
            "its Region and account are known only at deployment",
        )
    }

    fn provided(&self, id: usize, instance: &Instance, name: &str) -> Value {
        let written = || Some(self.setting(id, name)).filter(|value| !value.is_null());
        let special = self.special(id, instance, name).transpose();
        // Whoever refers to an argument would change the reference, and not the argument.
        let value = special.or_else(|| written().map(|value| Ok(Value { origin: None, ..value })));
        let value = value.or_else(|| self.naming(id, instance, name).transpose());
        value.map_or_else(|| self.computed(id, instance, name), |value| self.settle(value))
    }

    /// Attributes that are no kind of name.
    fn special(&self, id: usize, instance: &Instance, name: &str) -> Outcome<Option<Value>> {
        let setting = |key| self.setting(id, key);
        let or_default = |default: f64| Ok(setting(name).is_null().then(|| default.into()));
        Ok(Some(match (instance.kind(), name) {
            ("aws_caller_identity", "account_id" | "id") => self.pseudo("AccountId"),
            ("aws_partition", "partition" | "id") => self.pseudo("Partition"),
            ("aws_partition", "dns_suffix") => "amazonaws.com".into(),
            ("aws_region", "name" | "region" | "id") => self.pseudo("Region"),
            ("aws_iam_policy_document", "json" | "minified_json") => self.policy_document(id)?,
            ("aws_lambda_function", "timeout") if instance.is_resource() => return or_default(3.0),
            ("aws_sqs_queue", "visibility_timeout_seconds") => return or_default(30.0),
            ("aws_lambda_function", "version") if self.publishes(id) == Some(false) => {
                "$LATEST".into()
            }
            ("aws_s3_object" | "aws_s3_bucket_object", "id") => setting("key"),
            ("local_file", "content") if !instance.is_resource() => {
                self.file(&setting("filename"))?
            }
            ("template_file", "rendered") => {
                self.place(instance.scope).render(&setting("template"), &setting("vars"))?
            }
            ("terraform_data", "output") => setting("input"),
            _ => return Ok(None),
        }))
    }

    fn publishes(&self, function: usize) -> Option<bool> {
        let publish = self.setting(function, "publish");
        let is_default = publish.is_null() && self.instance(function).is_resource();
        if is_default { Some(false) } else { publish.flag().ok() }
    }

    fn arn_of(&self, service: &str, resource: &str) -> Outcome<String> {
        let [partition, region, account] =
            ["Partition", "Region", "AccountId"].map(|name| self.pseudo(name).marked());
        Ok(arn::compose([&partition?, &region?, &account?], service, resource))
    }

    fn own_arn(&self, id: usize, instance: &Instance) -> Outcome<String> {
        let (name, text) = (self.deployed_name(id).marked()?, |key| self.setting(id, key).marked());
        match instance.kind() {
            "aws_lambda_alias" => {
                let function = text("function_name")?;
                let function = FunctionName::parse(&function).name;
                self.arn_of("lambda", &format!("function:{function}:{}", text("name")?))
            }
            "aws_kinesis_stream_consumer" => Ok(format!("{}/consumer/{name}", text("stream_arn")?)),
            "aws_sfn_alias" => {
                let route = self.blocks_in(&self.setting(id, "routing_configuration")).pop();
                let version = self.get(&route.unwrap_or_default(), "state_machine_version_arn")?;
                let version = version.marked()?;
                let machine = version.rsplit_once(':').map_or(&*version, |(machine, _)| machine);
                Ok(format!("{machine}:{}", text("name")?))
            }
            // A data source may be given an ARN in place of a name.
            _ if name.starts_with("arn:") => Ok(name.to_string()),
            kind => match schema::find(kind).and_then(|row| naming(row.kind)) {
                Some(it) => self.arn_of(it.service, &format!("{}{name}", it.prefix)),
                None => self.arn_of(kind.split('_').nth(1).unwrap_or_default(), &name),
            },
        }
    }

    /// The names, ARNs and URLs of AWS's resources.
    fn naming(&self, id: usize, instance: &Instance, attribute: &str) -> Outcome<Option<Value>> {
        let (kind, row) = (instance.kind(), schema::find(instance.kind()));
        let Some(kind) = kind.strip_prefix("aws_") else { return Ok(None) };
        let (own, region) = (self.deployed_name(id), self.pseudo("Region").marked()?);
        let (name, arn) = (own.marked()?, || self.own_arn(id, instance));
        let version = || self.attribute(id, "version").unwrap_or_default().marked();
        let invocation = |function: String| {
            let path = "lambda:path/2015-03-31/functions";
            format!("arn:aws:apigateway:{region}:{path}/{function}/invocations")
        };
        let endpoint = |api: &str| format!("https://{api}.execute-api.{region}.amazonaws.com");
        let text = match (kind, attribute) {
            ("sqs_queue", "id" | "url") => {
                let account = self.pseudo("AccountId").marked()?;
                format!("https://sqs.{region}.amazonaws.com/{account}/{name}")
            }
            (
                "lambda_function" | "lambda_alias",
                "invoke_arn" | "response_streaming_invoke_arn",
            ) => invocation(arn()?),
            ("lambda_function", "qualified_arn") => format!("{}:{}", arn()?, version()?),
            ("lambda_function", "qualified_invoke_arn") => {
                invocation(format!("{}:{}", arn()?, version()?))
            }
            ("sfn_state_machine", "state_machine_version_arn") => {
                format!("{}:{}", arn()?, version()?)
            }
            ("dynamodb_table", "stream_arn") => format!("{}/stream/{}", arn()?, version()?),
            ("lambda_function_url", "function_url") => {
                format!("https://{name}.lambda-url.{region}.on.aws/")
            }
            ("apigatewayv2_api", "api_endpoint") => endpoint(&name),
            ("apigatewayv2_stage", "invoke_url") => endpoint(&self.setting(id, "api_id").marked()?),
            ("api_gateway_stage" | "api_gateway_deployment", "invoke_url") => {
                let stage = self.setting(id, "stage_name").marked().unwrap_or_default();
                format!("{}/{stage}", endpoint(&self.setting(id, "rest_api_id").marked()?))
            }
            ("iam_policy" | "kinesis_stream" | "sfn_state_machine" | "sns_topic", "id")
            | ("ecs_cluster" | "sfn_activity", "id")
            | (_, "arn") => arn()?,
            ("kms_key", "key_id") | ("lambda_function_url", "url_id") => return Ok(Some(own)),
            _ if row.is_some_and(|row| attribute == "id" || attribute == row.name) => {
                return Ok(Some(own));
            }
            _ => return Ok(None),
        };
        Ok(Some(Value::text(text, own.doubt().or_else(|| self.pseudo("Region").doubt()))))
    }

    /// Each block that may be there, whether they are written as blocks, a list or one object.
    pub(crate) fn blocks_in(&self, value: &Value) -> Vec<Value> {
        let each = |one: &Value| match &one.kind {
            Kind::List(list) => list.items.iter().flat_map(Value::options).cloned().collect(),
            _ => vec![one.clone()],
        };
        value.options().iter().flat_map(each).filter(|block| !block.is_null()).collect()
    }
}
