//! The routes and authorizers of REST, HTTP and WebSocket APIs.

use super::events::Event;
use super::{Compiler, Generated};
use crate::evaluate::reference_in_text;
use crate::serverless::naming::{attribute_owner, method_id, normalized};
use crate::serverless::setting::Setting;

const WEB_SOCKET_API: &str = "WebsocketsApi";

/// From `GET users/{id}`, or from a `method` and a `path`. The path has one leading slash.
fn route(config: &Setting) -> (String, String) {
    let (method, path) = (config.get("method"), config.get("path"));
    let (method, path) = match config.text().filter(|_| !config.is_unread()) {
        Some(text) => text.trim().split_once(' ').unwrap_or(("*", text)),
        None => (method.text().unwrap_or("*"), path.text().unwrap_or_default()),
    };
    let method = if method == "*" { "ANY".to_owned() } else { method.to_ascii_uppercase() };
    (method, format!("/{}", path.trim().trim_matches('/')))
}

impl Compiler<'_, '_> {
    /// A route is best known by its method and path.
    fn route_label(&self, event: &Event<'_>, method: &str, path: &str) -> String {
        let label = format!("{method} {path}");
        let is_settled = !event.config.is_unread() && self.resolver.doubt(&label).is_none();
        if is_settled { label } else { event.label.clone() }
    }

    pub(super) fn add_rest_route(&mut self, event: &Event<'_>) {
        let (config, at) = (&event.config, event.config.heading());
        let (method, path) = route(config);
        let gateway = self.provider.get("apiGateway");
        let mut integration = match event.owner.function {
            Some(_) => function_integration(event),
            None => state_machine_integration(event),
        };
        let timeout = config.get("timeoutInMillis").or(gateway.get("timeoutInMillis"));
        integration.push(("TimeoutInMillis", timeout));
        let (id, label) = (method_id(&path, &method), self.route_label(event, &method, &path));
        self.add(
            &Generated { label: &label, ..event.resource(&id, "ApiGateway::Method") },
            [
                ("HttpMethod", at.scalar(&method)),
                ("RestApiId", gateway.get("restApiId").or(at.reference("ApiGatewayRestApi"))),
                ("Integration", at.map(integration)),
            ],
        );
        self.add_authorizer(&config.get("authorizer"), "ApiGateway::Authorizer", at);
    }

    pub(super) fn add_http_api_route(&mut self, event: &Event<'_>) {
        let at = event.config.heading();
        let (method, path) = route(&event.config);
        let api = self.provider.get("httpApi").get("id").or(at.reference("HttpApi"));
        let id = format!("HttpApiIntegration{}", event.owner.stem);
        let label = self.route_label(event, &method, &path);
        let id = self.add(
            &Generated { label: &label, ..event.resource(&id, "ApiGatewayV2::Integration") },
            [("ApiId", api), ("IntegrationUri", event.target())],
        );
        self.add(
            &event.resource(&format!("{id}Route"), "ApiGatewayV2::Route"),
            [
                ("RouteKey", at.scalar(&format!("{method} {path}"))),
                ("Target", at.scalar(&format!("integrations/{}", reference_in_text(&id)))),
            ],
        );
    }

    pub(super) fn add_http_api_authorizers(&mut self) {
        for (name, authorizer) in self.provider.get("httpApi").get("authorizers").members() {
            let local = self.local_function(&authorizer.get("functionName"));
            let function = local.unwrap_or_else(|| authorizer.get("functionArn"));
            if function.is_set() {
                let id = format!("HttpApiAuthorizer{}", normalized(name));
                let uri = [("AuthorizerUri", function)];
                self.add_once(&id, "ApiGatewayV2::Authorizer", name, &authorizer, uri);
            }
        }
    }

    pub(super) fn add_web_socket_route(&mut self, event: &Event<'_>) {
        let at = event.config.heading();
        let protocol = [("ProtocolType", at.scalar("WEBSOCKET"))];
        self.add_once(WEB_SOCKET_API, "ApiGatewayV2::Api", WEB_SOCKET_API, &at, protocol);
        let api = at.reference(WEB_SOCKET_API);
        let id = format!("{}WebsocketsIntegration", event.owner.stem);
        self.add(
            &event.resource(&id, "ApiGatewayV2::Integration"),
            [("ApiId", api.clone()), ("IntegrationUri", event.target())],
        );
        self.add_authorizer(&event.config.get("authorizer"), "ApiGatewayV2::Authorizer", api);
    }

    /// An authorizer may also be IAM, a user pool, or one that is declared elsewhere.
    fn add_authorizer(&mut self, authorizer: &Setting, kind: &str, api: Setting) {
        let (name, arn) = (authorizer.get_or_itself("name"), authorizer.get_or_itself("arn"));
        let owner = attribute_owner(&arn).filter(|id| id.ends_with("LambdaFunction"));
        let written = arn.text().filter(|arn| arn.contains(":lambda:"));
        let (label, function) = match (owner.as_deref().or(written), name.text()) {
            (Some(label), _) => (label.rsplit(':').next().unwrap_or(label), arn.clone()),
            (None, Some(_)) if authorizer.is_map() && arn.is_set() => return,
            (None, Some(key)) => match self.local_function(&name) {
                Some(function) => (key, function),
                None => return,
            },
            (None, None) => return,
        };
        let word = if api.is_set() { "Websockets" } else { "ApiGateway" };
        let id = format!("{}{word}Authorizer", normalized(label));
        let properties = [("AuthorizerUri", function), ("ApiId", api)];
        self.add_once(&id, kind, &format!("{label} authorizer"), authorizer, properties);
    }

    fn local_function(&self, key: &Setting) -> Option<Setting> {
        Some(key.reference(&self.functions.get(key.text()?)?.target()))
    }
}

fn function_integration(event: &Event<'_>) -> Vec<(&'static str, Setting)> {
    let (config, at) = (&event.config, event.config.heading());
    let (chosen, is_async) = (config.get("integration"), config.get("async").truthy());
    let kind = chosen.text().unwrap_or_default().to_ascii_uppercase().replace('-', "_");
    let kind = match kind.as_str() {
        "HTTP" | "HTTP_PROXY" | "MOCK" => &kind,
        "LAMBDA" | "AWS" => "AWS",
        "LAMBDA_PROXY" | "AWS_PROXY" => "AWS_PROXY",
        _ if is_async.is_set() => "AWS",
        _ => "AWS_PROXY",
    };
    let header = if is_async.is("true") { is_async.scalar("'Event'") } else { is_async };
    vec![
        ("Type", at.scalar(kind)),
        ("Uri", event.target()),
        ("IntegrationHttpMethod", config.get("request").get("method").or(config.get("method"))),
        ("RequestParameters", header.under("integration.request.header.X-Amz-Invocation-Type")),
    ]
}

fn state_machine_integration(event: &Event<'_>) -> Vec<(&'static str, Setting)> {
    let action = event.config.get("action").or(event.config.heading().scalar("StartExecution"));
    let uri = format!("arn:aws:apigateway::states:action/{}", action.text().unwrap_or_default());
    vec![
        ("Type", action.scalar("AWS")),
        ("Uri", action.scalar(&uri)),
        ("RequestTemplates", event.target().under("application/json")),
    ]
}
