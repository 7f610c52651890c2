//! The source is found where a build script, a Dockerfile or a layer stands between it and the template.

use crate::project::{Project, READS_S3, plain};

const FETCHES: &str = "export const handler = async () => fetch('https://a')";

fn function(properties: &str) -> Project {
    let worker = format!("{{Type: AWS::Serverless::Function, Properties: {properties}}}");
    Project::empty().with("template.yaml", format!("Resources:\n  Worker: {worker}\n"))
}

/// The file of each call. It is `null` for the one that stands in for unread code.
fn files(project: &Project) -> Vec<String> {
    project.json().list("chains").iter().map(|chain| plain(&chain["call"]["file"])).collect()
}

#[test]
fn an_output_folder_leads_to_the_source_folder_of_its_name() {
    let project = function("{Runtime: nodejs22.x, CodeUri: dist/mail/, Handler: handler.handler}")
        .with("src/lambdas/other/handler.ts", FETCHES);
    assert_eq!(files(&project), ["null"]);
    let project = project.with("src/lambdas/mail/handler.ts", FETCHES);
    assert_eq!(files(&project), ["src/lambdas/mail/handler.ts"]);
    let minified = format!("var a=\"amz-sdk-invocation-id\";{}", "a=1;".repeat(20_000));
    let built = project.with("dist/mail/handler.mjs", minified);
    assert_eq!(files(&built), ["src/lambdas/mail/handler.ts"]);
}

#[test]
fn an_archive_leads_to_a_module_whose_name_is_not_a_common_one() {
    let zipped = |module: &str| {
        function(&format!(
            "{{Runtime: python3.13, CodeUri: zips/all.zip, Handler: {module}.handler}}"
        ))
        .with(&format!("src/shop/functions/{module}.py"), READS_S3)
    };
    assert_eq!(files(&zipped("refund")), ["src/shop/functions/refund.py"]);
    assert_eq!(files(&zipped("app")), ["null"]);
    assert_eq!(files(&zipped("refund").with("old/refund.py", READS_S3)), ["null"]);
}

#[test]
fn a_runtime_whose_version_is_a_parameter_is_still_python() {
    let project = function("{Runtime: !Sub 'python${Version}', CodeUri: s3://b/k, Handler: a.b}");
    let template = std::fs::read_to_string(project.path().join("template.yaml")).unwrap();
    let project = project.with("template.yaml", template + "Parameters: {Version: {Type: String}}");
    assert_eq!(project.json().list("chains")[0]["layers"][0]["owner"], "botocore, bundled");
}

#[test]
fn an_image_is_read_through_its_dockerfile() {
    let dockerfile = "FROM public.ecr.aws/lambda/python:3.13\nCOPY api/app.py ${LAMBDA_TASK_ROOT}/\n\
        COPY shared/*.py ${LAMBDA_TASK_ROOT}/\nCMD [\"app.handler\"]\n";
    let project = function(
        "{PackageType: Image}, Metadata: {DockerContext: src, Dockerfile: api/Dockerfile}",
    )
    .with("src/api/app.py", "from store import handler")
    .with("src/shared/store.py", READS_S3);
    assert_eq!(files(&project), ["null"]);
    assert_eq!(files(&project.with("src/api/Dockerfile", dockerfile)), ["src/shared/store.py"]);
}

#[test]
fn a_services_image_has_its_own_command_and_not_the_providers_runtime() {
    let service = "service: shop\nprovider: {name: aws, ecr: {images: {all: {path: ./}}}}\n\
        functions: {mail: {image: {name: all, command: [shop.mail.handler]}}}\n";
    let project = Project::empty().with("serverless.yml", service).with("shop/mail.py", READS_S3);
    assert_eq!(project.json().list("chains")[0]["layers"][0]["owner"], "an AWS SDK");
    let dockerfile = "FROM python:3.13\nCOPY shop /var/task/shop\nCMD [\"unset\"]\n";
    assert_eq!(files(&project.with("Dockerfile", dockerfile)), ["shop/mail.py"]);
}

#[test]
fn a_layer_from_elsewhere_may_hold_the_repositorys_own_packages() {
    let with_layers = |layers: &str| {
        function(&format!(
            "{{Runtime: python3.13, CodeUri: fn/, Handler: app.handler, Layers: [{layers}]}}"
        ))
        .with("fn/app.py", "from shop_mail.send import handler")
        .with("modules/shop-mail/setup.py", "")
        .with("modules/shop-mail/shop_mail/send.py", "from shop_store import handler")
        .with("modules/shop_store/pyproject.toml", "")
        .with("modules/shop_store/src/shop_store/__init__.py", READS_S3)
    };
    let layered = with_layers("'arn:aws:lambda:us-east-1:111122223333:layer:shop:1'");
    assert_eq!(files(&layered), ["modules/shop_store/src/shop_store/__init__.py"]);
    assert!(!files(&with_layers("")).concat().contains("shop_store"));
}

#[test]
fn an_archives_make_rule_names_its_go_program() {
    let program = "package main\nimport (\n\"net/http\"\n\"github.com/aws/aws-lambda-go/lambda\"\n)\n\
        func main() { lambda.Start(func() { http.Get(\"https://a\") }) }\n";
    let project = function("{Runtime: provided.al2023, CodeUri: handler.zip, Handler: bootstrap}")
        .with("go.mod", "module shop")
        .with("main.go", "package main\nfunc main() {}\n")
        .with("lambda/main.go", program);
    assert_eq!(files(&project), ["null"]);
    let rules =
        "handler.zip: bootstrap\n\tzip $@ $<\n\nbootstrap:\n\tgo build -o $@ \\\n\t  ./lambda\n";
    assert_eq!(files(&project.with("Makefile", rules)), ["lambda/main.go"]);
}
