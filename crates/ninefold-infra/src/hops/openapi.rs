//! The integrations and authorizers in an API's OpenAPI or Swagger document.

use ninefold_model::GatewayKind;

use super::Linker;
use super::gateway::{Integration, answers_get, gateway_link};
use crate::evaluate::{Member, Property, Resource};

impl<'a> Linker<'a> {
    pub(super) fn open_api(&mut self, api: Resource<'a>, kind: GatewayKind) {
        let Some(document) = self.open_api_document(api) else { return };
        for path in document.get("paths").members() {
            for operation in path.value.members() {
                self.operation(api, kind, &document, &path, &operation);
            }
        }
        let schemes = document.get("securityDefinitions");
        for scheme in schemes.or(|| document.get("components").get("securitySchemes")).members() {
            let uri = scheme.value.get("x-amazon-apigateway-authorizer").get("authorizerUri");
            self.add_authorizer(&api.scope.identity(&scheme.key, &scheme.key_span), kind, &uri);
        }
    }

    fn open_api_document(&self, api: Resource<'a>) -> Option<Property<'a>> {
        let body = api.get("Body").or(|| api.get("DefinitionBody"));
        if body.may_be_set() {
            return Some(body.json());
        }
        let location = api.get("DefinitionUri").or(|| api.get("BodyS3Location"));
        let documents = &self.context.documents;
        let root =
            location.may_be_set().then(|| documents.read(api, &location, "OpenAPI document"));
        Some(api.scope.property(&root??))
    }

    fn operation(
        &mut self,
        api: Resource<'a>,
        kind: GatewayKind,
        document: &Property<'a>,
        path: &Member<'a>,
        operation: &Member<'a>,
    ) {
        let written = operation.value.get("x-amazon-apigateway-integration");
        if !written.is_map() {
            return;
        }
        let settings = match written.get("$ref").settled() {
            Some(pointer) => {
                pointer.split('/').skip(1).fold(document.clone(), |at, key| at.get(key))
            }
            None => written,
        };
        let method = match &*operation.key {
            "x-amazon-apigateway-any-method" => "ANY".to_owned(),
            method => method.to_ascii_uppercase(),
        };
        let identity = api.scope.identity(&format!("{method} {}", path.key), &operation.key_span);
        let mut link = gateway_link(&identity, kind, &settings.get("timeoutInMillis"));
        link.served_by = answers_get(&method).then(|| api.deployed_name());
        self.routes.insert((api.deployed_name(), method, path.key.clone()));
        let integration = Integration {
            kind: settings.get("type"),
            subtype: settings.get("integrationSubtype"),
            uri: settings.get("uri"),
            method: settings.get("httpMethod"),
            parameters: settings.get("requestParameters"),
            templates: settings.get("requestTemplates"),
        };
        self.integrate(link, &integration);
    }
}
