//! A function, and the logical ids by which other resources name it.

use ninefold_syntax::Node;

use crate::serverless::naming::normalized;
use crate::serverless::setting::Setting;

#[derive(Clone)]
pub(super) struct Function {
    pub(super) key: String,
    pub(super) config: Setting,
    /// How the logical ids of all its resources begin.
    pub(super) stem: String,
    /// The alias that its events invoke: its name and its logical id.
    pub(super) alias: Option<(Setting, String)>,
}

impl Function {
    pub(super) fn new(key: &str, config: Setting) -> Self {
        let stem = normalized(key);
        let provisioned = config.get("provisionedConcurrency");
        let aliases = [
            (provisioned.clone(), "provisioned", "ProvConc"),
            (config.get("snapStart"), "snapstart", "SnapStart"),
            (config.get("durableConfig"), "durable", "Durable"),
        ];
        let alias = aliases.into_iter().find(|(setting, ..)| setting.is_truthy());
        let alias = alias.map(|(setting, name, word)| {
            let chosen = provisioned.node.get("alias").and_then(Node::as_str);
            let infix = chosen.filter(|&it| it != name).map(normalized).unwrap_or_default();
            (setting.scalar(chosen.unwrap_or(name)), format!("{stem}{word}{infix}LambdaAlias"))
        });
        Self { key: key.to_owned(), config, stem, alias }
    }

    pub(super) fn id(&self) -> String {
        format!("{}LambdaFunction", self.stem)
    }

    /// What a reference names to get the function's own ARN.
    pub(super) fn unqualified(&self) -> String {
        format!("{}.Arn", self.id())
    }

    /// What a reference names to get the ARN that events invoke.
    pub(super) fn target(&self) -> String {
        self.alias.as_ref().map_or_else(|| self.unqualified(), |(_, id)| id.clone())
    }
}
