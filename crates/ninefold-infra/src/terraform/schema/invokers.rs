//! The rows of the schema for what starts a function or a workflow.

use super::{Form, Property, Row, block, blocks, group, json, renamed, row, same};

const RETRIES: Property = same("maximum_retry_attempts");
const EVENT_AGE: Property = same("maximum_event_age_in_seconds");
const DEAD_LETTERS: Property = block("dead_letter_config", &[same("arn")]);
const FILTERS: Property =
    block("filter_criteria", &[blocks("Filters", "filter", &[json("", "pattern")])]);
const INVOCATION: &[Property] = &[same("invocation_type")];

/// What a pipe's source may have.
const POLLING: &[Property] = &[
    same("batch_size"),
    same("maximum_batching_window_in_seconds"),
    RETRIES.as_a(Form::NonZero),
    same("maximum_record_age_in_seconds"),
    same("on_partial_batch_item_failure"),
    same("parallelization_factor"),
    DEAD_LETTERS,
];

/// A rule's own settings, which each of its targets is given.
pub(crate) const RULE: &[Property] = &[
    same("schedule_expression"),
    json("", "event_pattern"),
    same("event_bus_name"),
    same("state"),
    renamed("Enabled", "is_enabled"),
];

const EDGE_FUNCTIONS: &[Property] = &[blocks(
    "LambdaFunctionAssociations",
    "lambda_function_association",
    &[renamed("LambdaFunctionARN", "lambda_arn")],
)];

const PARAMETERS: Property =
    blocks("Parameters", "parameters", &[same("parameter_name"), same("parameter_value")]);
const PROCESSING: &[Property] = &[block(
    "processing_configuration",
    &[same("enabled"), blocks("Processors", "processors", &[PARAMETERS])],
)];

const LAMBDA_ARN: &[Property] = &[same("lambda_arn")];
const AUTHORIZER: Property = block("lambda_authorizer_config", &[same("authorizer_uri")]);
const BALANCED: &[Property] = &[blocks("Targets", "", &[renamed("Id", "target_id")])];

/// An IoT rule has these as blocks of its own, and again in its `error_action`.
pub(crate) const IOT_ACTION: &[Property] = &[
    block("lambda", &[same("function_arn")]),
    block("step_functions", &[same("state_machine_name")]),
    block("http", &[same("url")]),
];

#[rustfmt::skip]
pub(crate) const INVOKERS: &[Row] = &[
    row("lambda_event_source_mapping", "AWS::Lambda::EventSourceMapping", "", &[
        same("event_source_arn"), same("function_name"), same("enabled"), same("batch_size"),
        same("maximum_batching_window_in_seconds"), same("function_response_types"),
        same("starting_position"), same("maximum_retry_attempts"),
        same("maximum_record_age_in_seconds"), same("bisect_batch_on_function_error"),
        same("parallelization_factor"), same("topics"), same("queues"), FILTERS,
        block("scaling_config", &[same("maximum_concurrency")]),
        block("self_managed_event_source", &[]),
        block("document_db_event_source_config", &[]).called("DocumentDBEventSourceConfig"),
        block("destination_config", &[
            block("on_failure", &[renamed("Destination", "destination_arn")]),
        ]),
    ]),
    row("lambda_permission", "AWS::Lambda::Permission", "", &[
        same("function_name"), same("principal"),
    ]),
    row("lambda_function_url", "AWS::Lambda::Url", "", &[
        renamed("TargetFunctionArn", "function_name"), same("qualifier"),
    ]),
    row("cloudwatch_event_rule", "", "name", RULE),
    // Retries and dead letters are set on a target, so each target is a rule of its own.
    row("cloudwatch_event_target", "AWS::Events::Rule", "", &[
        blocks("Targets", "", &[
            same("arn"), same("role_arn"), DEAD_LETTERS,
            block("retry_policy", &[RETRIES.as_a(Form::OrZero), EVENT_AGE]),
            block("batch_target", &[same("job_definition")]).called("BatchParameters"),
        ]),
    ]),
    row("cloudwatch_event_api_destination", "AWS::Events::ApiDestination", "name", &[
        same("http_method"),
    ]),
    row("scheduler_schedule", "AWS::Scheduler::Schedule", "name", &[
        same("schedule_expression"), same("state"),
        block("target", &[
            same("arn"), same("role_arn"), json("", "input"), DEAD_LETTERS,
            block("retry_policy", &[RETRIES, EVENT_AGE]),
        ]),
    ]),
    row("pipes_pipe", "AWS::Pipes::Pipe", "name", &[
        same("source"), same("target"), same("enrichment"), same("role_arn"), same("desired_state"),
        block("source_parameters", &[
            FILTERS,
            block("sqs_queue_parameters", POLLING),
            block("kinesis_stream_parameters", POLLING),
            block("dynamodb_stream_parameters", POLLING).called("DynamoDBStreamParameters"),
            block("managed_streaming_kafka_parameters", POLLING),
            block("self_managed_kafka_parameters", POLLING),
            block("activemq_broker_parameters", POLLING).called("ActiveMQBrokerParameters"),
            block("rabbitmq_broker_parameters", POLLING).called("RabbitMQBrokerParameters"),
        ]),
        block("target_parameters", &[
            block("lambda_function_parameters", INVOCATION),
            block("step_function_state_machine_parameters", INVOCATION),
            block("batch_job_parameters", &[same("job_definition")]).called("BatchParameters"),
        ]),
    ]),
    row("sns_topic_subscription", "AWS::SNS::Subscription", "", &[
        same("topic_arn"), same("protocol"), same("endpoint"), same("filter_policy_scope"),
        json("", "filter_policy"), json("", "redrive_policy"), json("", "delivery_policy"),
    ]),
    row("s3_bucket_notification", "Custom::S3BucketNotifications", "", &[
        renamed("BucketName", "bucket"),
    ]),
    row("api_gateway_rest_api", "AWS::ApiGateway::RestApi", "", &[json("", "body")]),
    row("api_gateway_integration", "AWS::ApiGateway::Method", "", &[
        same("rest_api_id"), same("http_method"),
        group("Integration", &[
            same("type"), same("uri"), same("integration_http_method"), same("request_parameters"),
            same("request_templates"), renamed("TimeoutInMillis", "timeout_milliseconds"),
        ]),
    ]),
    row("api_gateway_authorizer", "AWS::ApiGateway::Authorizer", "", &[same("authorizer_uri")]),
    row("apigatewayv2_api", "AWS::ApiGatewayV2::Api", "", &[
        same("protocol_type"), same("target"), json("", "body"),
    ]),
    row("apigatewayv2_integration", "AWS::ApiGatewayV2::Integration", "", &[
        same("api_id"), same("integration_type"), same("integration_subtype"),
        same("integration_uri"), same("integration_method"), same("request_parameters"),
        same("request_templates"), renamed("TimeoutInMillis", "timeout_milliseconds"),
    ]),
    row("apigatewayv2_route", "AWS::ApiGatewayV2::Route", "", &[same("route_key"), same("target")]),
    row("apigatewayv2_authorizer", "AWS::ApiGatewayV2::Authorizer", "", &[
        same("api_id"), same("authorizer_uri"),
    ]),
    row("cloudfront_distribution", "AWS::CloudFront::Distribution", "", &[
        group("DistributionConfig", &[
            blocks("Origins", "origin", &[
                same("domain_name"), same("connection_attempts"),
                block("custom_origin_config", &[same("origin_read_timeout")]),
            ]),
            block("default_cache_behavior", EDGE_FUNCTIONS),
            blocks("CacheBehaviors", "ordered_cache_behavior", EDGE_FUNCTIONS),
        ]),
    ]),
    row("lb_target_group_attachment", "AWS::ElasticLoadBalancingV2::TargetGroup", "", BALANCED),
    row("alb_target_group_attachment", "AWS::ElasticLoadBalancingV2::TargetGroup", "", BALANCED),
    row("appsync_graphql_api", "AWS::AppSync::GraphQLApi", "", &[
        AUTHORIZER,
        blocks("AdditionalAuthenticationProviders", "additional_authentication_provider", &[AUTHORIZER]),
    ]),
    row("appsync_datasource", "AWS::AppSync::DataSource", "name", &[
        same("name"), block("lambda_config", &[renamed("LambdaFunctionArn", "function_arn")]),
    ]),
    row("appsync_resolver", "AWS::AppSync::Resolver", "", &[
        renamed("DataSourceName", "data_source"), same("code"),
        renamed("RequestMappingTemplate", "request_template"),
    ]),
    row("appsync_function", "AWS::AppSync::FunctionConfiguration", "", &[
        renamed("DataSourceName", "data_source"), same("code"), same("request_mapping_template"),
    ]),
    row("kinesis_firehose_delivery_stream", "AWS::KinesisFirehose::DeliveryStream", "name", &[
        block("elasticsearch_configuration", PROCESSING),
        block("extended_s3_configuration", PROCESSING),
        block("http_endpoint_configuration", PROCESSING),
        block("iceberg_configuration", PROCESSING),
        block("opensearch_configuration", PROCESSING),
        block("opensearchserverless_configuration", PROCESSING),
        block("redshift_configuration", PROCESSING),
        block("snowflake_configuration", PROCESSING),
        block("splunk_configuration", PROCESSING),
    ]),
    row("cognito_user_pool", "AWS::Cognito::UserPool", "", &[
        block("lambda_config", &[
            same("create_auth_challenge"), same("custom_message"), same("define_auth_challenge"),
            same("post_authentication"), same("post_confirmation"), same("pre_authentication"),
            same("pre_sign_up"), same("pre_token_generation"), same("user_migration"),
            same("verify_auth_challenge_response"),
            block("pre_token_generation_config", LAMBDA_ARN),
            block("custom_email_sender", LAMBDA_ARN),
            block("custom_sms_sender", LAMBDA_ARN).called("CustomSMSSender"),
        ]),
    ]),
    row("iot_topic_rule", "AWS::IoT::TopicRule", "name", &[]),
    row("ses_receipt_rule", "AWS::SES::ReceiptRule", "name", &[
        group("Rule", &[
            blocks("Actions", "lambda_action", &[
                group("LambdaAction", &[same("function_arn"), same("invocation_type")]),
            ]),
        ]),
    ]),
    row("cloudwatch_log_subscription_filter", "AWS::Logs::SubscriptionFilter", "", &[
        same("destination_arn"),
    ]),
    row("secretsmanager_secret_rotation", "AWS::SecretsManager::RotationSchedule", "", &[
        renamed("RotationLambdaARN", "rotation_lambda_arn"),
    ]),
    row("config_config_rule", "AWS::Config::ConfigRule", "name", &[
        block("source", &[same("source_identifier")]),
    ]),
    row("codecommit_trigger", "AWS::CodeCommit::Repository", "", &[
        blocks("Triggers", "trigger", &[same("destination_arn")]),
    ]),
    row("codepipeline", "AWS::CodePipeline::Pipeline", "name", &[
        blocks("Stages", "stage", &[blocks("Actions", "action", &[same("configuration")])]),
    ]),
    row("connect_lambda_function_association", "AWS::Connect::IntegrationAssociation", "", &[
        renamed("IntegrationArn", "function_arn"),
    ]),
    row("bedrockagent_agent_action_group", "AWS::Bedrock::Agent", "", &[
        blocks("ActionGroups", "", &[block("action_group_executor", &[same("lambda")])]),
    ]),
];
