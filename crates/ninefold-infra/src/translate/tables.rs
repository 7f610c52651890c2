//! DynamoDB tables.

use ninefold_model::Table;

use crate::evaluate::{Property, Resource};

/// `None` if the resource is something else, or its key can't be evaluated.
pub(super) fn table(resource: Resource<'_>) -> Option<Table> {
    let names = match resource.kind {
        "AWS::DynamoDB::Table" | "AWS::DynamoDB::GlobalTable" => {
            resource.select("KeySchema.*.AttributeName")
        }
        "AWS::Serverless::SimpleTable" => resource.select("PrimaryKey.Name"),
        _ => return None,
    };
    let settled = |name: &Property<'_>| Some(name.settled()?.to_string());
    let mut keys: Vec<_> = names.iter().map(settled).collect::<Option<_>>()?;
    if keys.is_empty() && resource.kind == "AWS::Serverless::SimpleTable" {
        keys.push("id".to_owned());
    }
    Some(Table {
        identity: resource.identity(),
        deployed_name: resource.deployed_name().to_string(),
        keys,
    })
}
