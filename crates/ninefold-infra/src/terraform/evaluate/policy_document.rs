//! `aws_iam_policy_document`, as far as what a statement allows or denies goes.

use super::Evaluator;
use crate::terraform::schema::{Property, blocks, renamed, same};
use crate::terraform::value::{Field, Kind, Outcome, Value};

const PRINCIPAL: &[Property] = &[same("identifiers")];

const STATEMENT: &[Property] = &[
    same("sid"),
    same("effect"),
    renamed("Action", "actions"),
    renamed("NotAction", "not_actions"),
    renamed("Resource", "resources"),
    renamed("NotResource", "not_resources"),
    blocks("Principal", "principals", PRINCIPAL),
    blocks("NotPrincipal", "not_principals", PRINCIPAL),
    blocks("Condition", "condition", &[same("test")]),
];

impl Evaluator<'_> {
    pub(super) fn policy_document(&self, id: usize) -> Outcome {
        let mut statements = self.statements_in(id, ["source_json", "source_policy_documents"]);
        let own = self.setting(id, "statement");
        let own = own.items().unwrap_or(std::slice::from_ref(&own));
        let own = own.iter().filter(|statement| !statement.is_null());
        let own =
            own.map(|statement| self.settle(self.across(statement, &|it| self.statement(it))));
        self.overlay(&mut statements, own.collect());
        let overrides = self.statements_in(id, ["override_json", "override_policy_documents"]);
        self.overlay(&mut statements, overrides);
        let version = ("Version", "2012-10-17".into());
        self.encode_json(&Value::record([version, ("Statement", Value::list(statements))]))
    }

    fn statement(&self, written: &Value) -> Outcome {
        let statement = self.reshape(written, STATEMENT);
        let Kind::Object(object) = &statement.kind else { return Ok(statement) };
        let fields = [Field::new("Effect", "Allow".into())].into_iter();
        let set = object.fields.iter().filter(|field| !field.value.is_null()).cloned();
        Ok(statement.replaced(Value::object(fields.chain(set).collect()).kind))
    }

    /// The statements of the documents under these arguments. One that can't be read is unknown.
    fn statements_in(&self, id: usize, arguments: [&str; 2]) -> Vec<Value> {
        let documents =
            arguments.into_iter().flat_map(|key| self.blocks_in(&self.setting(id, key)));
        let statements = documents.filter(|document| !document.is_empty()).flat_map(|document| {
            let statements = self.decode_json(&document).and_then(|it| self.get(&it, "Statement"));
            let statements = self.settle(statements);
            statements.items().map_or_else(|_| vec![statements.clone()], <[_]>::to_vec)
        });
        statements.collect()
    }

    /// A later statement replaces one that has its `Sid`.
    fn overlay(&self, statements: &mut Vec<Value>, later: Vec<Value>) {
        let sid = |statement: &Value| self.get(statement, "Sid").and_then(|it| it.string()).ok();
        let replaced: foldhash::HashSet<_> = later.iter().filter_map(sid).collect();
        statements
            .retain(|it| sid(it).is_none_or(|sid| sid.is_empty() || !replaced.contains(&sid)));
        statements.extend(later);
    }
}
