use super::*;

#[test]
fn every_row_is_found_by_its_key() {
    for table in [OPERATIONS, ERRORS, JS_PACKAGES, JS_CLASSES, WAITERS, RESOURCES] {
        for row in table.0.lines().filter(|row| !row.starts_with('#')) {
            let (key, value) = row.split_once(' ').unwrap();
            assert_eq!(table.get(key), Some(value));
        }
        for absent in ["", "#", "~", "é", "s3 "] {
            assert_eq!(table.get(absent), None);
        }
    }
}

#[test]
fn javascript_names_lead_to_botocore_services() {
    for (package, service) in [
        ("sfn", "stepfunctions"),
        ("eventbridge", "events"),
        ("cloudwatch-events", "events"),
        ("cloudwatch-logs", "logs"),
        ("cognito-identity-provider", "cognito-idp"),
        ("secrets-manager", "secretsmanager"),
        ("dynamodb-streams", "dynamodbstreams"),
        ("route-53", "route53"),
    ] {
        assert_eq!(service_of_js_package(&format!("@aws-sdk/client-{package}")), Some(service));
    }
    assert_eq!(service_of_js_package("@aws-sdk/lib-dynamodb"), None);
    for class in ["StepFunctions", "SFN", "SFNClient"] {
        assert_eq!(service_of_js_class(class), Some("stepfunctions"));
    }
    assert_eq!(service_of_js_class("CognitoIdentityServiceProvider"), Some("cognito-idp"));
    assert_eq!(service_of_js_class("IoTDataPlaneClient"), Some("iot-data"));
    for class in ["Config", "Credentials", "Endpoint", "Client", "DocumentClient"] {
        assert_eq!(service_of_js_class(class), None);
    }
    for table in [JS_PACKAGES, JS_CLASSES] {
        let rows = table.0.lines().filter(|row| !row.starts_with('#'));
        assert!(rows.map(|row| row.split_once(' ').unwrap().1).all(is_service));
    }
}

#[test]
fn operations_and_waiters_are_found_in_any_case_style() {
    for method in ["put_item", "putItem", "PutItem"] {
        assert_eq!(operation("dynamodb", method), Some("PutItem"));
    }
    assert_eq!(operation("s3", "list_objects_v2"), Some("ListObjectsV2"));
    assert_eq!(operation("s3", "generate_presigned_url"), None);
    assert_eq!(operation("lambda", "_invoke"), None);
    assert_eq!(waiter_operation("dynamodb", "table_exists"), Some("DescribeTable"));
    assert_eq!(waiter_operation("s3", "objectExists"), Some("HeadObject"));
}

#[test]
fn error_codes_are_those_of_the_operation() {
    let throttles = |service, operation| error_names(service, operation, Symptom::Throttle);
    assert_eq!(
        throttles("dynamodb", "PutItem"),
        ["ProvisionedThroughputExceededException", "ThrottlingException", "RequestLimitExceeded"]
    );
    assert_eq!(throttles("dynamodb", "CreateTable"), ["ThrottlingException"]);
    assert_eq!(throttles("lambda", "Invoke"), ["TooManyRequestsException"]);
    assert_eq!(throttles("s3", "PutObject"), ["SlowDown"]);
    assert_eq!(throttles("unheard-of", ""), ["ThrottlingException"]);
    assert_eq!(error_names("dynamodb", "PutItem", Symptom::Error), ["InternalServerError"]);
    assert_eq!(error_names("lambda", "Invoke", Symptom::Error), ["ServiceException"]);
    assert!(error_names("lambda", "Invoke", Symptom::Timeout).is_empty());
}

#[test]
fn resource_members_are_actions_resources_or_collections() {
    let action = |operation| Some(ResourceStep::Action { operation });
    assert_eq!(resource_step("dynamodb", None, "Table"), Some(ResourceStep::SubResource("Table")));
    assert_eq!(resource_step("dynamodb", Some("Table"), "put_item"), action("PutItem"));
    assert_eq!(resource_step("dynamodb", Some("Table"), "reload"), action("DescribeTable"));
    assert_eq!(resource_step("s3", Some("Object"), "wait_until_exists"), action("HeadObject"));
    assert_eq!(resource_step("s3", Some("ObjectSummary"), "delete"), action("DeleteObject"));
    assert_eq!(resource_step("s3", Some("ObjectSummary[]"), "delete"), action("DeleteObjects"));
    assert_eq!(
        resource_step("s3", Some("Bucket"), "objects"),
        Some(ResourceStep::Collection { operation: "ListObjects", item: "ObjectSummary" })
    );
    assert_eq!(resource_step("dynamodb", Some("Table"), "name"), None);
}
