use ninefold_model::Sender;

use crate::project::{Project, shown, with_targets};

const INVOKE: &str = "!Sub 'arn:aws:apigateway:${AWS::Region}:lambda:path/2015-03-31/functions/${Worker.Arn}/invocations'";

#[test]
fn rest_methods_reach_functions_workflows_and_services() {
    let project = with_targets(&format!(
        r#"
  Proxy:
    Type: AWS::ApiGateway::Method
    Properties: {{Integration: {{Type: AWS_PROXY, TimeoutInMillis: 5000, Uri: {INVOKE}}}}}
  Later:
    Type: AWS::ApiGateway::Method
    Properties:
      Integration:
        Type: AWS
        Uri: {INVOKE}
        RequestParameters: {{integration.request.header.X-Amz-Invocation-Type: "'Event'"}}
  Start:
    Type: AWS::ApiGateway::Method
    Properties:
      Integration:
        Type: AWS
        Uri: arn:aws:apigateway:us-east-1:states:action/StartSyncExecution
        RequestTemplates: {{application/json: !Sub '{{"stateMachineArn": "${{Flow}}"}}'}}
  Store:
    Type: AWS::ApiGateway::Method
    Properties: {{Integration: {{Type: AWS, Uri: 'arn:aws:apigateway:r:dynamodb:action/PutItem'}}}}
  Relay:
    Type: AWS::ApiGateway::Method
    Properties: {{Integration: {{Type: HTTP_PROXY, IntegrationHttpMethod: GET, Uri: 'https://a.b'}}}}
  Cors: {{Type: AWS::ApiGateway::Method, Properties: {{Integration: {{Type: MOCK}}}}}}
  Guard: {{Type: AWS::ApiGateway::Authorizer, Properties: {{AuthorizerUri: {INVOKE}}}}}
"#
    ));
    assert_eq!(
        project.hops(),
        [
            "Proxy: Rest -> Worker",
            "Later: Rest -> Worker Asynchronous",
            "Start: Rest -> Flow Synchronous",
            "Store: Rest -> dynamodb PutItem",
            "Relay: Rest -> http GET",
            "Guard: Rest -> Worker",
        ]
    );
    let Sender::Gateway { timeout, .. } = project.sender("Proxy") else { panic!() };
    assert_eq!(shown(timeout), "5s");
}

#[test]
fn http_and_web_socket_apis_are_told_apart() {
    let project = with_targets(&format!(
        "
  Sockets: {{Type: AWS::ApiGatewayV2::Api, Properties: {{ProtocolType: WEBSOCKET}}}}
  Quick: {{Type: AWS::ApiGatewayV2::Api, Properties: {{Target: !GetAtt Worker.Arn}}}}
  Connect:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {{ApiId: !Ref Sockets, IntegrationType: AWS_PROXY, IntegrationUri: {INVOKE}}}
  Send:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {{ApiId: !Ref Quick, IntegrationSubtype: EventBridge-PutEvents}}
  Chat:
    Type: AWS::Serverless::WebSocketApi
    Properties: {{Routes: {{say: {{FunctionArn: !GetAtt Worker.Arn}}}}}}
"
    ));
    assert_eq!(
        project.hops(),
        [
            "Quick: Http -> Worker",
            "Connect: WebSocket -> Worker",
            "Send: Http -> events PutEvents",
            "say: WebSocket -> Worker",
        ]
    );
}

#[test]
fn an_openapi_route_replaces_the_sam_event_for_it() {
    let template = "
Globals:
  HttpApi: {Auth: {Authorizers: {Guard: {FunctionArn: !GetAtt Worker.Arn}}}}
Resources:
  Api:
    Type: AWS::Serverless::Api
    Properties:
      DefinitionBody:
        Fn::Transform: {Name: AWS::Include, Parameters: {Location: api.yaml}}
  Worker:
    Type: AWS::Serverless::Function
    Properties:
      Events:
        Same: {Type: Api, Properties: {RestApiId: !Ref Api, Path: /orders, Method: post}}
        Implicit: {Type: HttpApi}
";
    let document = "
paths:
  /orders:
    post:
      x-amazon-apigateway-integration:
        type: aws_proxy
        uri:
          Fn::Sub: arn:aws:apigateway:r:lambda:path/2021-11-15/functions/${Worker.Arn}/response-streaming-invocations
    x-amazon-apigateway-any-method:
      x-amazon-apigateway-integration: {$ref: '#/components/integrations/queue'}
components:
  integrations:
    queue: {type: aws, uri: 'arn:aws:apigateway:${AWS::Region}:sqs:path/1/jobs'}
";
    let project = Project::files(&[("template.yaml", template), ("api.yaml", document)]);
    assert_eq!(
        project.hops(),
        [
            "POST /orders: Rest -> Worker",
            "ANY /orders: Rest -> sqs *",
            "Guard: Http -> Worker",
            "Implicit: Http -> Worker",
        ]
    );
}

#[test]
fn cloudfront_stands_before_routes_that_take_get() {
    let project = Project::template(
        "Resources:
  Worker:
    Type: AWS::Serverless::Function
    Properties:
      FunctionUrlConfig: {AuthType: NONE}
      Events:
        Read: {Type: Api, Properties: {Path: /, Method: get}}
        Write: {Type: Api, Properties: {Path: /, Method: post}}
  Cdn:
    Type: AWS::CloudFront::Distribution
    Properties:
      DistributionConfig:
        Origins:
          - DomainName: !Sub '${ServerlessRestApi}.execute-api.${AWS::Region}.amazonaws.com'
            ConnectionAttempts: 2
            CustomOriginConfig: {OriginReadTimeout: 10}
          - DomainName: !Select [2, !Split [/, !GetAtt WorkerUrl.FunctionUrl]]
",
    );
    assert_eq!(
        project.hops()[3..],
        ["Read: Rest -> Worker via Cdn", "WorkerUrl: FunctionUrl -> Worker via Cdn"]
    );
    let cdn = project.read.app.triggers[3].cdn.as_ref().unwrap();
    assert_eq!([shown(&cdn.connection_attempts), shown(&cdn.read_timeout)], ["2", "10s"]);
}
