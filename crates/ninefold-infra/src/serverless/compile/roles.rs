//! The execution roles that the framework makes, and what it grants them unasked.

use ninefold_model::Problem;

use super::function_ids::Function;
use super::{Compiler, Generated};
use crate::serverless::setting::Setting;

const SHARED_ROLE: &str = "IamRoleLambdaExecution";
const PLUGIN: &str = "serverless-iam-roles-per-function";

/// Access to a failure destination that a function's settings ask for.
pub(super) enum Grant {
    /// An action and its resource.
    Destination(&'static str, Setting),
    OnError(Setting),
}

pub(super) struct Roles {
    /// `provider.iam.role`.
    settings: Setting,
    /// A role that the user supplies for all functions.
    supplied: Setting,
    /// Those that the user wrote for the shared role.
    statements: Setting,
    granted: Vec<Setting>,
    /// v4 has the plugin's feature built in, and grants more than the plugin does.
    has_plugin: bool,
    inherits_by_default: Setting,
}

impl Roles {
    pub(super) fn read(compiler: &mut Compiler<'_, '_>) -> Result<Self, Problem> {
        let provider = &compiler.provider;
        let settings = provider.get("iam").get("role");
        let is_reference =
            settings.members().any(|(key, _)| key == "Ref" || key.starts_with("Fn::"));
        let is_supplied = is_reference || settings.text().is_some();
        Ok(Self {
            supplied: if is_supplied { settings.clone() } else { provider.get("role") },
            statements: settings.get("statements").or(provider.get("iamRoleStatements")),
            settings,
            granted: Vec::new(),
            has_plugin: compiler.has_plugin(PLUGIN),
            inherits_by_default: compiler.resolver.select(&["custom", PLUGIN, "defaultInherit"])?,
        })
    }

    /// Adds to the role that functions share.
    pub(super) fn grant(&mut self, action: &str, resource: &Setting) {
        self.granted.push(allow(action, resource));
    }
}

pub(super) fn allow(action: &str, resource: &Setting) -> Setting {
    resource.map([
        ("Effect", resource.scalar("Allow")),
        ("Action", resource.scalar(action)),
        ("Resource", resource.in_list()),
    ])
}

impl Compiler<'_, '_> {
    /// The ARN of a function's role. The framework grants nothing to one that the user supplies.
    pub(super) fn role(
        &mut self,
        function: &Function,
        grants: &[Grant],
        roles: &mut Roles,
    ) -> Result<Setting, Problem> {
        let config = &function.config;
        let supplied = config.get("role").or(roles.supplied.clone());
        if supplied.is_set() {
            let id = supplied.text().filter(|it| it.chars().all(|c| c.is_ascii_alphanumeric()));
            return Ok(id.map_or(supplied.clone(), |id| supplied.reference(&format!("{id}.Arn"))));
        }
        let own = config.get("iam").get("role");
        let statements = own.get("statements").or(config.get("iamRoleStatements"));
        let has_each_its_own = roles.settings.get("mode").is("perFunction");
        let is_dedicated =
            has_each_its_own || statements.is_set() || own.get("managedPolicies").is_set();
        let mut granted = Vec::new();
        for grant in grants {
            match grant {
                Grant::Destination(action, arn) if is_dedicated && !roles.has_plugin => {
                    granted.push(allow(action, arn));
                }
                Grant::Destination(action, arn) => roles.grant(action, arn),
                // Whatever the ARN is of, and to the shared role only if it is written out.
                Grant::OnError(arn) if is_dedicated => granted.push(allow("sns:Publish", arn)),
                Grant::OnError(arn) if arn.text().is_some() => roles.grant("sns:Publish", arn),
                Grant::OnError(_) => {}
            }
        }
        let at = config.heading();
        if !is_dedicated {
            return Ok(at.reference(&format!("{SHARED_ROLE}.Arn")));
        }
        let inherits = (config.get("iam").get("inheritStatements"))
            .or(config.get("iamRoleStatementsInherit"))
            .or(roles.inherits_by_default.clone());
        if inherits.is_truthy() || !inherits.is_set() && has_each_its_own {
            granted.extend(roles.statements.items());
        }
        granted.extend(statements.items());
        let mut policies = own.get("managedPolicies").items();
        if has_each_its_own {
            policies.extend(roles.settings.get("managedPolicies").items());
        }
        self.growth.add_nodes(granted.len() + policies.len(), &at.key)?;
        let id = format!("{}{SHARED_ROLE}", function.stem);
        let name = own.get("name").or(config.get("iamRoleStatementsName"));
        self.add_role(&id, &statements.or(at.clone()), name, granted, policies);
        Ok(at.reference(&format!("{id}.Arn")))
    }

    pub(super) fn add_shared_role(&mut self, roles: Roles) {
        let Roles { settings, statements, granted, .. } = roles;
        let from = statements.clone().or(self.provider.heading());
        // `resources` merges into the list by position, and the framework's own starts with these.
        let logging = ["logs:CreateLogStream", "logs:PutLogEvents"];
        let logging = logging.map(|action| allow(action, &from.heading().scalar("*")));
        let all = logging.into_iter().chain(statements.items()).chain(granted).collect();
        let policies = settings.get("managedPolicies").or(self.provider.get("iamManagedPolicies"));
        self.add_role(SHARED_ROLE, &from, settings.get("name"), all, policies.items());
    }

    fn add_role(
        &mut self,
        id: &str,
        from: &Setting,
        name: Setting,
        statements: Vec<Setting>,
        policies: Vec<Setting>,
    ) {
        let at = from.heading();
        let document = at.list(statements).under("Statement").under("PolicyDocument");
        self.add(
            &Generated { id, kind: "IAM::Role", label: id, from, condition: None },
            [
                ("RoleName", name),
                ("Policies", document.in_list()),
                ("ManagedPolicyArns", at.list(policies)),
            ],
        );
    }
}
